description: code compiled with other options is not reused, but whole code serves a lenient caller
program: |
  import torch

  def f(x):
      return x * 2
inputs:
  x: {shape: [4]}
calls:
  - torch.compile(f, fullgraph=True)(x)
  - {call: torch.compile(f)(x), expect: {graphs: 0}}
  - torch.compile(f, dynamic=True)(x)
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["torch.compile options changed"]}
