description: a dear function of a small tensor is not evaluated again for every row of a large one
program: |
  import torch

  @torch.compile
  def f(x, angle):
      return x * angle.cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [512, 128]}
  angle: {shape: [128]}
calls:
  - f(x, angle)
expect:
  apart: [[cos, mul]]
  kernels: {forward: 2}
