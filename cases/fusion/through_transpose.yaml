description: a transpose between two operations only renames their axes
program: |
  import torch

  @torch.compile
  def f(x, y):
      return x.exp().t() + y
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [5, 8]}
  y: {shape: [8, 5]}
calls:
  - f(x, y)
expect:
  fused: [[exp, t, add]]
  kernels: {forward: 1}
