description: a pooling window is a reshape and a reduction over two axes
program: |
  import torch

  @torch.compile
  def f(x):
      return x.relu().view(2, 3, 2, 4, 2).amax((2, 4))
inputs:
  x: {shape: [2, 6, 8], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
