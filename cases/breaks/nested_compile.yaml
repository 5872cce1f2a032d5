description: a compiled function that calls another is one graph
program: |
  import torch

  @torch.compile
  def inner(x):
      return x.sin()

  @torch.compile
  def outer(x):
      return inner(x) + torch.compile(lambda y: y * 2)(x)
inputs:
  x: {shape: [4], grad: true}
calls:
  - outer(x)
expect: {graphs: 1, graph_breaks: 0, fused: [[sin, mul, add]]}
