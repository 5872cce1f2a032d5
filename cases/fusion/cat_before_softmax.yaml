description: a reduction along a cat reads each piece under a mask
program: |
  import torch

  @torch.compile
  def f(x, y):
      return torch.cat([x.exp(), y], 1).softmax(1)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 4]}
  y: {shape: [3, 6]}
calls:
  - f(x, y)
expect:
  fused: [[exp, cat, softmax]]
  kernels: {forward: 1}
