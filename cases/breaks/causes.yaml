description: each construct that cannot be traced gives its reason and line
program: |
  import time
  import torch

  @torch.compile
  def f(x):
      y = x * 2
      torch._dynamo.graph_break()
      total = y.sum().item()
      values = (y + total).tolist()
      (y * values[0]).sum().backward()
      time.perf_counter()
      return x.grad + 1
calls:
  - f(torch.ones(2, requires_grad=True))
logs: graph_breaks
expect:
  graphs: 5
  graph_breaks: [{line: 7}, {line: 8}, {line: 9}, {line: 10}, {line: 11}]
  log: {contains: [graph_break(), item, tolist, backward, perf_counter]}
