description: a full reduction fuses with its producer and its user
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.exp()
      return y / y.sum()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [6, 11]}
calls:
  - f(x)
expect:
  fused: [[exp, sum, div]]
  kernels: {forward: 1}
