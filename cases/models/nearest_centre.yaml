description: argmin fuses with the distances that it compares
program: |
  import torch

  @torch.compile
  def f(points, centres):
      return (points[:, None] - centres).abs().sum(-1).argmin(1)
inputs:
  points: {shape: [11, 4]}
  centres: {shape: [5, 4]}
calls:
  - f(points, centres)
expect:
  kernels: {forward: 2}
