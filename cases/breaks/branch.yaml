description: each arm of a branch on a tensor is a frame with a name of its own, compiled when reached
program: |
  import torch

  @torch.compile
  def f(x):
      y = x * 2
      if y.sum() > 0:
          return y.cos()
      else:
          return y.sin()
inputs:
  x: {shape: [4], range: [1, 2], grad: true}
calls:
  - {call: f(x), expect: {graphs: 2}}
  - {call: f(-x), expect: {graphs: 1}}
logs: dynamo
expect:
  recompiles: 0
  graph_breaks: [{line: 6}]
  log: {contains: ["resumed at line 7", "resumed at line 9"]}
