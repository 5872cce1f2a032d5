description: slices move above the operation that they cut up
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.exp()
      return y[1:] - y[:-1]
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [21]}
calls:
  - f(x)
expect:
  fused: [[exp, sub]]
  kernels: {forward: 1}
