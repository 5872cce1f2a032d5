description: a stale entry would read the first tensor twice
program: |
  import torch

  @torch.compile
  def f(x, y):
      return x * y
inputs:
  a: {shape: [4]}
  b: {shape: [4]}
calls:
  - f(a, a)
  - f(a, b)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["x is y failed"]}
