description: under fullgraph, item() and arithmetic on its result stay in the graph
program: |
  import math
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      norm = math.sqrt(x.square().sum().item())
      return x / max(norm, 1.0), norm, isinstance(norm, float), round(norm) + 1
inputs:
  x: {shape: [6], range: [1, 2]}
calls:
  - f(x)
  - f(x / 100)
expect: {graphs: 1, graph_breaks: 0}
