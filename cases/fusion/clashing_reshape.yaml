description: shapes with no common axes cannot share a loop
program: |
  import torch

  @torch.compile
  def f(x, row, other):
      return (x + row).view(6, 4) * other
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 6]}
  row: {shape: [6]}
  other: {shape: [4]}
calls:
  - f(x, row, other)
expect:
  apart: [[add, mul]]
  kernels: {forward: 2}
