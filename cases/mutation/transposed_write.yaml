description: an input is not overwritten by the loop that reads its transpose
program: |
  import torch

  @torch.compile
  def f(x):
      x.copy_(x.t() * 2)
inputs:
  x: {shape: [9, 9]}
calls:
  - f(x)
expect:
  kernels: {forward: 2}
