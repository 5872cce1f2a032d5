description: the remainders and rounded quotients of integers and floats, with negative operands
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(i, x):
      whole = i // 3 + i % -3 + i.fmod(4) + torch.div(i, -2, rounding_mode="trunc")
      return whole, x % 0.75 + x.fmod(0.5) + x.div(0.25, rounding_mode="floor")
inputs:
  i: {values: [7, -7, 0, -1, 9007199254740993], dtype: int64}
  x: {values: [2.1, -2.1, 0.3, -0.3, 5.9], grad: true}
calls:
  - f(i, x)
expect:
  fused: [[floor_divide, remainder, fmod, div]]
  autodiff: {fusible: [remainder, fmod, div]}
