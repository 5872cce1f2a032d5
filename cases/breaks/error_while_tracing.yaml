description: an error met while tracing is raised by an eager run, and is no skipped frame
program: |
  import torch

  @torch.compile
  def f(x):
      y = x * 2
      return y + torch.ones(3)

  f(torch.ones(2))
logs: dynamo
expect:
  graphs: 0
  error: must match the size of tensor b (3)
  log: {contains: ["start tracing f", "stopped tracing f: RuntimeError"]}
