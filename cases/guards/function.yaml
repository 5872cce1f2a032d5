description: a stale entry would run the function or operation that it inlined before
program: |
  import torch

  def double(x):
      return x * 2

  def halve(x):
      return x / 2

  @torch.compile
  def f(x, step):
      return step(x)
inputs:
  x: {shape: [4]}
calls:
  - "[f(x, step) for step in [double, halve, torch.sin, torch.cos]]"
logs: recompiles
expect:
  graphs: 4
  log: {contains: ["step is the function double at line 3 failed. actual halve at line 6"]}
