description: a value cannot be computed in the loop that reads its transpose
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.exp()
      return y + y.t()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [6, 6]}
calls:
  - f(x)
expect:
  apart: [[exp, add]]
  kernels: {forward: 2}
