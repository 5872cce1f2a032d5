description: a gather after log-softmax starts the next kernel
program: |
  import torch

  @torch.compile
  def f(logits, tokens):
      return logits.log_softmax(-1).gather(1, tokens[:, None]).exp()
inputs:
  logits: {shape: [5, 9], grad: true}
  tokens: {shape: [5], dtype: int64, range: [0, 9]}
calls:
  - f(logits, tokens)
expect:
  kernels: {forward: 2}
  autodiff: {fusible: [log_softmax, gather, exp]}
