description: fusing around a matrix product would make a cycle
program: |
  import torch

  @torch.compile
  def f(x, w):
      a = x.tanh()
      return (a @ w) + a
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [6, 6]}
  w: {shape: [6, 6]}
calls:
  - f(x, w)
expect:
  apart: [[tanh, add]]
  kernels: {forward: 2}
