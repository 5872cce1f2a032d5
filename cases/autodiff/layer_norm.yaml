description: a norm's backward reduces along rows and columns in one kernel
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, residual, weight, bias):
      return F.layer_norm(x + residual, (24,), weight, bias)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 5, 24], grad: true}
  residual: {shape: [3, 5, 24], grad: true}
  weight: {shape: [24], grad: true}
  bias: {shape: [24], grad: true}
calls:
  - f(x, residual, weight, bias)
logs: autodiff
expect:
  autodiff: {fusible: [add, layer_norm]}
  kernels: {forward: 1, backward: 1}
