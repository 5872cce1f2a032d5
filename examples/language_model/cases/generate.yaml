description: one graph reads the prompt, and one more serves every token after it
source: ../model.py
inputs:
  prompt: {values: [[464, 3139, 286, 4881, 318]], dtype: int64}  # "The capital of France is"
calls:
  - generate(prompt)
expect:
  graphs: 2
  graph_breaks: 0
