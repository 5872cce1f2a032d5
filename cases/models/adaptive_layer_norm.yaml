description: a norm modulated for each sample
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, scale, shift):
      return F.layer_norm(x, (12,)) * (1 + scale[:, None]) + shift[:, None]
inputs:
  x: {shape: [2, 5, 12], grad: true}
  scale: {shape: [2, 12]}
  shift: {shape: [2, 12]}
calls:
  - f(x, scale, shift)
expect:
  kernels: {forward: 1, backward: 1}
