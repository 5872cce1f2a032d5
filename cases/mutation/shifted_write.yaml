description: a write that reads its neighbours sees their old values
program: |
  import torch

  @torch.compile
  def f(x):
      x[1:] = x[1:] + x[:-1]
inputs:
  x: {shape: [40]}
calls:
  - f(x)
  - f(x)
expect:
  graphs: 1
