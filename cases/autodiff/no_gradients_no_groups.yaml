description: without gradients cumsum splits no group, since there is none
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin().cumsum(0).cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [9]}
calls:
  - f(x)
expect:
  autodiff: {absent: [sin, cumsum, cos], groups: 0}
  kernels: {forward: 2, backward: 0}
