description: the tape differentiates cumsum, sort and topk
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      return x.tanh().cumsum(1).sort(0).values.topk(2).values * 2
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
expect:
  graphs: 1
  autodiff: {fusible: [tanh, mul], absent: [cumsum, sort, topk], groups: 2}
