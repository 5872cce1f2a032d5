description: a stale entry would read a float's bits as its symbolic int
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x, n):
      return x * n
inputs:
  x: {shape: [4]}
calls:
  - f(x, 3)
  - f(x, 2.5)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["'n' type mismatch. expected int, actual float"]}
