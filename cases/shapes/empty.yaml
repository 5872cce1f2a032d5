description: a sum of nothing is zero, and nothing else is computed
program: |
  import torch

  @torch.compile
  def f(x):
      return x.exp().sum(0) + 1, x * 2
inputs:
  x: {shape: [0, 5], grad: true}
calls:
  - f(x)
expect:
  graphs: 1
  kernels: {forward: 1}
