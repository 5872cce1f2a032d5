description: three reductions of two inputs share a loop
program: |
  import torch

  @torch.compile
  def f(a, b):
      return (a * b).sum(-1) * torch.rsqrt((a * a).sum(-1) * (b * b).sum(-1))
inputs:
  a: {shape: [5, 14], grad: true}
  b: {shape: [5, 14], grad: true}
calls:
  - f(a, b)
expect:
  kernels: {forward: 1, backward: 1}
