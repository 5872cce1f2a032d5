description: nothing follows topk, so there is one group
program: |
  import torch

  @torch.compile
  def f(x):
      return (x * x).topk(2).values
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [mul], absent: [topk], groups: 1}
