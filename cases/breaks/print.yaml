description: a print splits the function in two graphs, and both recompile for a new size
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.sin()
      print("between")
      return y.cos()
inputs:
  x: {shape: [4], grad: true}
  longer: {shape: [5], grad: true}
calls:
  - {call: f(x), expect: {graphs: 2}}
  - {call: f(longer), expect: {graphs: 2, recompiles: 2}}
logs: dynamo,graph_breaks,recompiles
expect:
  graph_breaks: [{line: 6}]
  log: {contains: ["up to a break at", "print()", "[1/0] start tracing f", "resumed at line 6"]}
