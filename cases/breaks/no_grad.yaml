description: no_grad carries across a break, and ends where its block does
program: |
  import torch

  @torch.compile
  def f(x):
      with torch.no_grad():
          scale = x.abs()
          torch._dynamo.graph_break()
          scale = scale * x
      return x * scale, scale.requires_grad
inputs:
  x: {shape: [4], grad: true}
calls:
  - f(x)
  - f(x)
expect: {graphs: 2, recompiles: 0}
