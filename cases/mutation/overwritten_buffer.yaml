description: backward recomputes from an input that the graph has since overwritten
program: |
  import torch

  @torch.compile
  def f(x, buffer):
      y = (x + buffer).exp() * 2
      buffer.zero_()
      return y
inputs:
  x: {shape: [7], grad: true}
  buffer: {shape: [7]}
calls:
  - f(x, buffer)
expect:
  graphs: 1
  autodiff: {fusible: [add, exp]}
