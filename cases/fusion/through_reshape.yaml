description: a group norm fuses across the reshapes around it
program: |
  import torch

  @torch.compile
  def f(x, weight):
      groups = x.sin().view(2, 3, -1)
      centred = groups - groups.mean(-1, keepdim=True)
      return centred.view(2, 6, 5) * weight[:, None]
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [2, 6, 5]}
  weight: {shape: [6]}
calls:
  - f(x, weight)
expect:
  fused: [[sin, mean, sub, mul]]
  kernels: {forward: 1}
