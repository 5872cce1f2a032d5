description: a value that is used twice is computed once
program: |
  import torch

  @torch.compile
  def f(x):
      shared = x.sin()
      return shared.exp() * shared.cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 9]}
calls:
  - f(x)
expect:
  fused: [[sin, exp, cos, mul]]
  kernels: {forward: 1}
