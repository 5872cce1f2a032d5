description: rows are scaled by their largest value and rounded to integers
program: |
  import torch

  @torch.compile
  def f(x):
      scale = x.abs().amax(1, keepdim=True) / 127
      return (x / scale).round().int(), scale
inputs:
  x: {shape: [6, 20]}
calls:
  - f(x)
expect:
  kernels: {forward: 1}
