description: the overlap of all pairs of boxes
program: |
  import torch

  @torch.compile
  def f(a, b):
      low = torch.maximum(a[:, None, :2], b[:, :2])
      high = torch.minimum(a[:, None, 2:], b[:, 2:])
      return (high - low).clamp(min=0).prod(-1)
inputs:
  a: {shape: [5, 4]}
  b: {shape: [7, 4]}
calls:
  - f(a, b)
expect:
  kernels: {forward: 1}
