description: an input that no output depends on gets no gradient
program: |
  import torch

  @torch.compile
  def f(x, y):
      unused = y.log()
      return x.cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [5], grad: true}
  y: {shape: [5], grad: true}
calls:
  - f(x, y)
expect:
  autodiff: {fusible: [cos], absent: [log]}
  kernels: {forward: 1, backward: 1}
