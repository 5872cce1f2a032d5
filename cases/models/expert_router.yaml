description: routing weights are renormalised after topk
program: |
  import torch

  @torch.compile
  def f(logits):
      top = logits.softmax(-1).topk(2).values
      return top / top.sum(-1, keepdim=True)
inputs:
  logits: {shape: [6, 8], grad: true}
calls:
  - f(logits)
expect:
  kernels: {forward: {max: 3}}
  autodiff: {fusible: [softmax, sum, div], absent: [topk], groups: 2}
