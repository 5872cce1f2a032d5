description: a bias, a split into heads and a transposing copy are one kernel
program: |
  import torch

  @torch.compile
  def f(x, bias):
      return (x + bias).view(2, 5, 3, 4).transpose(1, 2).contiguous()
inputs:
  x: {shape: [2, 5, 12], grad: true}
  bias: {shape: [12], grad: true}
calls:
  - f(x, bias)
expect:
  kernels: {forward: 1}
