description: fusion sees through a reshape of symbolic sizes
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return x.exp().flatten().sum()
inputs:
  a: {shape: [3, 8], grad: true}
  b: {shape: [5, 7], grad: true}
calls:
  - f(a)
  - f(b)
expect:
  graphs: 1
  fused: [[exp, sum]]
  kernels: {forward: 1, backward: 1}
