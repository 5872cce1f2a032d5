description: under fullgraph the first break is an error, before any of the function runs
program: |
  import torch

  def report(x):
      print(x)

  @torch.compile(fullgraph=True)
  def f(x):
      x.add_(1)
      report(x)

  f(torch.ones(2))
logs: graph_breaks
expect:
  graphs: 0
  error: "Graph break under fullgraph=True in report"
  log: {contains: ["report(x)", "print(x)"]}
