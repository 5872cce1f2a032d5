description: an argument that is never looked at has no guard, even if it is passed on
program: |
  import torch

  def second(ignored, x):
      return x * 2

  @torch.compile
  def f(x, unused):
      return second(unused, x), unused
inputs:
  x: {shape: [4]}
calls:
  - "[f(x, unused) for unused in [1, 2.5, 'text', 'other', [x], None]]"
expect: {graphs: 1, recompiles: 0}
