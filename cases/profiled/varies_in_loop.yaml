description: a value that varies within one trace is simply a constant in each turn
program: |
  import torch

  @torch.compile
  def f(x, dims):
      return [(x * x).sum(dim) for dim in dims]
inputs:
  x: {shape: [3, 4, 5], grad: true}
calls:
  - f(x, [0, 1, 2])
expect:
  graphs: 1
  fused: [[mul, sum]]
