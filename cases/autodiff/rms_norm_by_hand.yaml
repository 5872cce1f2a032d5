description: a norm written out of parts gets the same one kernel each way
program: |
  import torch

  @torch.compile
  def f(x, weight):
      return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [7, 33], grad: true}
  weight: {shape: [33], grad: true}
calls:
  - f(x, weight)
expect:
  autodiff: {fusible: [pow, mean, rsqrt, mul]}
  kernels: {forward: 1, backward: 1}
