description: operations that share nothing stay apart
program: |
  import torch

  @torch.compile
  def f(x, y):
      return x.sin(), y.cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [50]}
  y: {shape: [50]}
calls:
  - f(x, y)
expect:
  apart: [[sin, cos]]
  kernels: {forward: 2}
