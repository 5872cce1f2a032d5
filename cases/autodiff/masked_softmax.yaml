description: a mask that needs no gradient is still part of the group
program: |
  import math
  import torch

  @torch.compile
  def f(x, keep):
      return x.masked_fill(keep == 0, -math.inf).softmax(-1)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [2, 3, 4], grad: true}
  keep: {shape: [4], dtype: int64, values: [1, 0, 1, 1]}
calls:
  - f(x, keep)
logs: autodiff
expect:
  autodiff: {fusible: [eq, masked_fill, softmax], groups: 1}
  kernels: {forward: 1, backward: 1}
