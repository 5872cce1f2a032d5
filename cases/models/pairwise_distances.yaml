description: differences of all pairs are reduced without being stored
program: |
  import torch

  @torch.compile
  def f(a, b):
      return (a[:, None] - b[None]).square().sum(-1)
inputs:
  a: {shape: [6, 3]}
  b: {shape: [9, 3]}
calls:
  - f(a, b)
expect:
  kernels: {forward: 1}
