description: what detach cuts off is outside the group, yet shares its kernel
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin() * x.detach().exp()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [11], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [sin, mul], absent: [exp]}
  fused: [[sin, exp, mul]]
