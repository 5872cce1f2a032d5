description: 0-d tensors fuse like any others
program: |
  import torch

  @torch.compile
  def f(x, y):
      return (x * y).exp() + y
inputs:
  x: {shape: [], grad: true}
  y: {shape: [], grad: true}
calls:
  - f(x, y)
expect:
  kernels: {forward: 1, backward: 1}
