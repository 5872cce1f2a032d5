description: work that only the second group uses moves there, and fuses
program: |
  import torch

  @torch.compile
  def f(x, y):
      gate = y.sigmoid()
      return (x * 2).cumsum(0) * gate
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [9], grad: true}
  y: {shape: [9], grad: true}
calls:
  - f(x, y)
expect:
  autodiff: {fusible: [sigmoid], absent: [cumsum], groups: 2}
  fused: [[sigmoid, mul]]
  kernels: {forward: 2}
