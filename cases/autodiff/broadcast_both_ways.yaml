description: an outer product sums its gradient along both axes in one kernel
program: |
  import torch

  @torch.compile
  def f(column, row):
      return (column * row).sin()
matrix: {device: [cpu, cuda]}
inputs:
  column: {shape: [6, 1], grad: true}
  row: {shape: [1, 9], grad: true}
calls:
  - f(column, row)
expect:
  fused_backward: [[mul, sin]]
  kernels: {forward: 1, backward: 1}
