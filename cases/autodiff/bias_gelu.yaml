description: the gradients of the input and of the bias come from one pass
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, bias):
      return F.gelu(x + bias)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [9, 21], grad: true}
  bias: {shape: [21], grad: true}
calls:
  - f(x, bias)
logs: autodiff
expect:
  autodiff: {fusible: [add, gelu], groups: 1}
  fused_backward: [[add, gelu]]
  kernels: {forward: 1, backward: 1}
