description: instance norm reduces over two inner axes as one row
program: |
  import torch

  @torch.compile
  def f(x):
      return (x - x.mean((2, 3), keepdim=True)) / (x.std((2, 3), keepdim=True) + 1e-5)
inputs:
  x: {shape: [2, 3, 4, 5], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
