description: a mean over the tokens that are not padding needs two reductions of different shapes
program: |
  import torch

  @torch.compile
  def f(x, keep):
      weights = keep[..., None].float()
      return (x * weights).sum(1) / weights.sum(1).clamp(min=1)
inputs:
  x: {shape: [3, 7, 6], grad: true}
  keep: {shape: [3, 7], dtype: bool}
calls:
  - f(x, keep)
expect:
  kernels: {forward: 3, backward: 1}
