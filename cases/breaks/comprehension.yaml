description: a break in a comprehension runs it eagerly, and skips no function
program: |
  import torch

  @torch.compile
  def f(x):
      y = x * 2
      values = [t.item() for t in y]
      return y + values[0]
inputs:
  x: {shape: [3]}
calls:
  - f(x)
logs: dynamo
expect:
  graphs: 2
  graph_breaks: [{line: 6}]
  log: {contains: ["done tracing <listcomp>: it runs eagerly"], absent: [Skipping]}
