description: a reshape that copies at one size is a view at another, and a write then shows through it
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      y = x.t() * 2
      flipped = y.reshape(y.shape[1], -1)
      y.add_(1)
      return flipped
inputs:
  oblong: {shape: [6, 3]}
  square: {shape: [4, 4]}
calls:
  - f(oblong)
  - f(square)
logs: recompiles
expect:
  graphs: 2
