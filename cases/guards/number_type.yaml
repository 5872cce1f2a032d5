description: 1, 1.0 and True are equal in Python, yet promote differently; so do the two zeros divide
program: |
  import torch

  @torch.compile(dynamic=False)
  def f(flags, n):
      return flags + n, 1 / (flags * n)
inputs:
  flags: {shape: [2], dtype: bool, values: [true, true]}
calls:
  - "[f(flags, n) for n in [1, 1.0, True, 0.0, -0.0]]"
expect: {graphs: 5}
