description: a stencil reads one input at five offsets
program: |
  import torch

  @torch.compile
  def f(x):
      return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]
inputs:
  x: {shape: [7, 9]}
calls:
  - f(x)
expect:
  kernels: {forward: 1}
