description: cutting takes views, and joining fuses with what made the pieces
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      left, right = x.chunk(2, 1)
      top, rest = x.split([1, 3])
      return torch.cat([right.sin(), left], 1), torch.stack([row * top[0] for row in rest.unbind()])
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
expect:
  fused: [[sin, cat], [mul, stack]]
  autodiff: {fusible: [sin, cat, mul, stack], groups: 1}
