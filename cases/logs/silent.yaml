description: nothing is logged unless it is asked for
program: |
  import torch

  @torch.compile
  def f(x):
      torch._dynamo.graph_break()
      return x * 2
calls:
  - f(torch.ones(2))
  - f(torch.ones(3))
expect:
  recompiles: 1
  log: {absent: ["["]}
