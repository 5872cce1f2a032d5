description: cat moves to the end, where it is only stores
program: |
  import torch

  @torch.compile
  def f(x, cos, sin):
      turned = torch.cat([-x[..., 4:], x[..., :4]], -1)
      return x * cos + turned * sin
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [2, 5, 8]}
  cos: {shape: [5, 8]}
  sin: {shape: [5, 8]}
calls:
  - f(x, cos, sin)
expect:
  fused: [[neg, cat, mul, add]]
  kernels: {forward: 1}
