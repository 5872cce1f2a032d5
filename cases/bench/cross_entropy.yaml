description: the mean loss over a vocabulary, which reads long rows and returns one number
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def loss(logits, tokens):
      return F.cross_entropy(logits, tokens)

  def infer(*arguments):
      with torch.no_grad():
          return loss(*arguments)
params: {TOKENS: 4, WORDS: 40}
inputs:
  logits: {shape: [TOKENS, WORDS], grad: true}
  tokens: {shape: [TOKENS], dtype: int64, range: [0, 39]}
calls:
  - infer(logits, tokens)
  - loss(logits, tokens)
expect:
  autodiff: {fusible: [cross_entropy]}
  kernels: {forward: {max: 4}, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 256, WORDS: 16384}
golden: false
