description: a partial write takes the other input's old value
program: |
  import torch

  @torch.compile
  def f(a, b):
      a[0] += b[1]
      b.mul_(2)
inputs:
  a: {shape: [3, 5]}
  b: {shape: [3, 5]}
calls:
  - f(a, b)
  - f(a, b)
expect:
  graphs: 1
