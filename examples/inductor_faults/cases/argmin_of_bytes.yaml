description: argmin of 17 bytes gives 0, though the least is the fourth
program: |
  import torch

  @torch.compile
  def f(x):
      return x.argmin()
inputs:
  x: {dtype: uint8, values: [[6, 5, 3, 1, 8, 4, 9, 8, 5, 4, 4, 6, 8, 6, 9, 5, 9]]}
calls:
  - f(x)
xfail:
  reason: Inductor in PyTorch 2.16.0, with AVX-512; we know of no public report
  failure: has wrong values
