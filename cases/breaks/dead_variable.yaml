description: a variable that is not read after the break is not an output of the graph
program: |
  import torch

  @torch.compile
  def f(x):
      wide = x[:, None] * x
      total = wide.sum(1)
      torch._dynamo.graph_break()
      return total + 1
inputs:
  x: {shape: [8]}
calls:
  - f(x)
logs: +dynamo,-graph_breaks
expect:
  graphs: 2
  log: {contains: ["outputs: 1", "outputs: 1"]}
