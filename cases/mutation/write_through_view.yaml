description: a gradient flows through a write to part of a tensor
program: |
  import torch

  @torch.compile
  def f(x, scale):
      y = x.clone()
      y[:, 1].mul_(scale)
      return y.sin()
inputs:
  x: {shape: [3, 4], grad: true}
  scale: {shape: [3], grad: true}
calls:
  - f(x, scale)
expect:
  autodiff: {fusible: [mul, sin], groups: 1}
