description: a loss with two regimes chooses without branching
program: |
  import torch

  @torch.compile
  def f(x, y):
      error = (x - y).abs()
      return torch.where(error < 1, 0.5 * error * error, error - 0.5).sum()
inputs:
  x: {shape: [33], grad: true}
  y: {shape: [33], grad: true}
calls:
  - f(x, y)
expect:
  kernels: {forward: 1, backward: 1}
