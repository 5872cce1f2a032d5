description: a reset drops compiled code, and restarts frame and version numbers
program: |
  import torch

  @torch.compile
  def f(x):
      return x + 1

  @torch.compile
  def g(x):
      return x - 1
calls:
  - f(torch.ones(2))
  - g(torch.ones(2))
  - torch._dynamo.reset()
  - g(torch.ones(3))
logs: dynamo
expect:
  graphs: 3
  recompiles: 0
  log: {contains: ["[1/0] start tracing g", "[0/0] start tracing g"]}
