description: a slice that lies inside one piece of a cat reads that piece, and nothing is joined
program: |
  import torch

  @torch.compile
  def f(a, b):
      joined = torch.cat([a, b], 1)
      return joined[:, 1:4] * joined[:, 7:10]
inputs:
  a: {shape: [3, 5]}
  b: {shape: [3, 6]}
calls:
  - f(a, b)
expect:
  kernels: {forward: 1}
