description: a break in a callee gives four graphs, and one record with the whole stack
program: |
  import torch

  def inner(x):
      x = x + 1
      torch._dynamo.graph_break()
      return x + 2

  @torch.compile
  def outer(x):
      x = x * 3
      x = inner(x)
      return x * 4
inputs:
  x: {shape: [4], grad: true}
calls:
  - outer(x)
logs: graph_breaks
expect:
  graphs: 4
  graph_breaks: [{line: 5}]
  log: {contains: ["Graph break in inner", "x = inner(x)", "torch._dynamo.graph_break()"]}
