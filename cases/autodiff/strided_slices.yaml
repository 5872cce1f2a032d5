description: the gradients of interleaved slices are woven together by one kernel
program: |
  import torch

  @torch.compile
  def f(x):
      return x[:, 0::2] * x[:, 1::2].cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 10], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [mul, cos]}
  kernels: {forward: 1, backward: 1}
