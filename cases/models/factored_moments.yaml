description: row and column averages of a gradient come from one pass
program: |
  import torch

  @torch.compile
  def f(grad):
      squared = grad * grad
      return squared.sum(1), squared.sum(0)
inputs:
  grad: {shape: [8, 11]}
calls:
  - f(grad)
expect:
  kernels: {forward: 1}
