description: pointwise operations in a row are one kernel
program: |
  import torch

  @torch.compile
  def f(x, y):
      return (x * y + 0.5).tanh() - y.exp()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [37]}
  y: {shape: [37]}
calls:
  - f(x, y)
expect:
  fused: [[mul, add, tanh, exp, sub]]
  kernels: {forward: 1}
