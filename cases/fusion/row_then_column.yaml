description: a kernel cannot use reductions along both axes
program: |
  import torch

  @torch.compile
  def f(x):
      return x.softmax(1).log_softmax(0)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [7, 9]}
calls:
  - f(x)
expect:
  apart: [[softmax, log_softmax]]
  kernels: {forward: 2}
