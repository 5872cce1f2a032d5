description: eight dimensions that cannot be merged fit in one kernel
program: |
  import torch

  @torch.compile
  def f(x):
      return (x.permute(7, 6, 5, 4, 3, 2, 1, 0) + x).sum((1, 4))
inputs:
  x: {shape: [2, 2, 2, 2, 2, 2, 2, 2], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1}
