description: operations that only share an input fuse horizontally
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin(), x.cos(), x.tanh()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [50]}
calls:
  - f(x)
expect:
  fused: [[sin, cos, tanh]]
  kernels: {forward: 1}
