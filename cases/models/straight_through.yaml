description: rounding that passes its gradient straight through
program: |
  import torch

  @torch.compile
  def f(x):
      return x + ((x * 4).round() / 4 - x).detach()
inputs:
  x: {shape: [17], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 0}
