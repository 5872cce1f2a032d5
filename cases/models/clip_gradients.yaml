description: one norm over two tensors scales both in place
program: |
  import torch

  @torch.compile
  def f(a, b):
      norm = (a.square().sum() + b.square().sum()).sqrt()
      factor = (1 / norm).clamp(max=1)
      a.mul_(factor)
      b.mul_(factor)
inputs:
  a: {shape: [4, 5]}
  b: {shape: [13]}
calls:
  - f(a, b)
expect:
  kernels: {forward: {max: 3}}
