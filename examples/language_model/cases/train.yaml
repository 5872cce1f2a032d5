description: a training step is one graph, and a second batch does not recompile it
source: ../model.py
inputs:
  first: {shape: [2, 32], dtype: int64, range: [0, 50257]}
  second: {shape: [2, 32], dtype: int64, range: [0, 50257]}
calls:
  - train(first)
  - train(second)
expect:
  graphs: 1
  graph_breaks: 0
  recompiles: 0
  fused: [[add, pow, tanh]]
