description: the sum of two products is scaled by one kernel
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, weight, down, up):
      return F.linear(x, weight) + F.linear(F.linear(x, down), up) * 0.5
inputs:
  x: {shape: [4, 8]}
  weight: {shape: [6, 8]}
  down: {shape: [2, 8], grad: true}
  up: {shape: [6, 2], grad: true}
calls:
  - f(x, weight, down, up)
expect:
  kernels: {forward: 1, backward: 1}
