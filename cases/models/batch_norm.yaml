description: batch norm reduces over the outer and inner axes around the channels
program: |
  import torch

  @torch.compile
  def f(x, weight, bias):
      centred = x - x.mean((0, 2), keepdim=True)
      scale = torch.rsqrt(centred.square().mean((0, 2), keepdim=True) + 1e-5)
      return centred * scale * weight[:, None] + bias[:, None]
inputs:
  x: {shape: [4, 3, 10], grad: true}
  weight: {shape: [3], grad: true}
  bias: {shape: [3], grad: true}
calls:
  - f(x, weight, bias)
expect:
  kernels: {forward: 1, backward: 1}
