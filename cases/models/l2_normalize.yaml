description: a clamped norm and its division are one row kernel
program: |
  import torch

  @torch.compile
  def f(x):
      return x / x.square().sum(-1, keepdim=True).sqrt().clamp(min=1e-6)
inputs:
  x: {shape: [7, 12], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
