description: overwriting a result that backward needs is an error, as it is eagerly
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.exp()
      y.add_(1)
      return y
inputs:
  x: {shape: [7], grad: true}
calls:
  - f(x)
expect:
  error: modified by an inplace operation
