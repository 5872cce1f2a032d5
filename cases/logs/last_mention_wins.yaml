description: a later mention overrides an earlier one, and a minus turns an artifact off
program: |
  import torch

  @torch.compile
  def f(x):
      torch._dynamo.graph_break()
      return x * 2
calls:
  - f(torch.ones(2))
  - f(torch.ones(3))
logs: recompiles, dynamo, -graph_breaks, -recompiles, graph_breaks, -capture
expect:
  log: {contains: ["Graph break"], absent: ["Recompiling", "start tracing"]}
