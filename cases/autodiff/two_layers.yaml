description: two products make one group with kernels between them
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, first, second):
      return F.linear(F.relu(F.linear(x, first)), second).tanh()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 8]}
  first: {shape: [12, 8], grad: true}
  second: {shape: [3, 12], grad: true}
calls:
  - f(x, first, second)
expect:
  autodiff: {fusible: [relu, tanh], nonfusible: [linear], groups: 1}
  apart: [[relu, tanh]]
  kernels: {forward: 2, backward: 2}
