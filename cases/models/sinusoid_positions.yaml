description: a position table is made from index ranges alone, and added
program: |
  import torch

  @torch.compile
  def f(x):
      angle = torch.arange(6)[:, None] * torch.exp(torch.arange(4) * -0.7)
      return x + torch.cat([angle.sin(), angle.cos()], 1)
inputs:
  x: {shape: [6, 8], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 0}
