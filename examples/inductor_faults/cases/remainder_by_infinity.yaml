description: the remainder by infinity is NaN, once the tensor is long enough for vector code
program: |
  import torch

  @torch.compile
  def f(x, divisor):
      return x % divisor
inputs:
  x: {shape: [9], range: [1, 2]}
  divisor: {values: [.inf, 3.0, -0.5, 3.0, 2.0, 1.5, -0.5, -3.0, .inf]}
calls:
  - f(x, divisor)
xfail:
  reason: Inductor in PyTorch 2.16.0; https://github.com/pytorch/pytorch/issues/198057
  failure: has wrong values
