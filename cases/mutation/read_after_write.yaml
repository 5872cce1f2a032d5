description: a view taken before a write sees it
program: |
  import torch

  @torch.compile
  def f(x):
      row = x[0]
      x.add_(1)
      return row * 2
inputs:
  x: {shape: [3, 4]}
calls:
  - f(x)
expect:
  graphs: 1
