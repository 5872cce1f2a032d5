description: reductions down the columns fuse with what uses them
program: |
  import torch

  @torch.compile
  def f(x):
      return (x - x.mean(0)) * torch.rsqrt(x.var(0) + 1e-5)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [23, 10]}
calls:
  - f(x)
expect:
  fused: [[mean, var, rsqrt, mul]]
  kernels: {forward: 1}
