description: an activation fuses with the copy that shuffles it
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x):
      return F.silu(x).view(2, 2, 3, 4).permute(2, 0, 3, 1).reshape(6, 8)
inputs:
  x: {shape: [4, 3, 4], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
