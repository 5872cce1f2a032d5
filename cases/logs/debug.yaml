description: DEBUG turns on a component's artifacts, except the bulky ones
program: |
  import torch

  @torch.compile
  def f(x):
      torch._dynamo.graph_break()
      return x * 2
calls:
  - f(torch.ones(2))
  - f(torch.ones(3))
logs: +dynamo
expect:
  log:
    contains: ["[INFO graph_breaks] [0/0]", "[DEBUG capture] [0/0]", "[INFO recompiles] [1/1]"]
    absent: ["Guards of", "codegen", "fusion"]
