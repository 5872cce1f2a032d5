description: a broadcast along a middle dimension fuses
program: |
  import torch

  @torch.compile
  def f(x, shift):
      return (x + shift.unsqueeze(1)).relu()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 5, 7]}
  shift: {shape: [3, 7]}
calls:
  - f(x, shift)
expect:
  fused: [[unsqueeze, add, relu]]
  kernels: {forward: 1}
