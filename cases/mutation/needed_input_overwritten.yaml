description: overwriting an input that backward needs is an error, as it is eagerly
program: |
  import torch

  @torch.compile
  def f(x, weight):
      return x * weight
inputs:
  x: {shape: [7], grad: true}
  weight: {shape: [7]}
calls:
  - (f(x, weight), weight.add_(5))[0]
expect:
  error: modified by an inplace operation
