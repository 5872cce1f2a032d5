description: writing one row, or one value, into a result fuses with the work around it
program: |
  import torch

  @torch.compile
  def f(x, row):
      y = x.exp()
      y[0] = row
      y[:, 2:4] = 0.0
      return y.tanh()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 6]}
  row: {shape: [6]}
calls:
  - f(x, row)
expect:
  fused: [[exp, setitem, tanh]]
  kernels: {forward: 1}
