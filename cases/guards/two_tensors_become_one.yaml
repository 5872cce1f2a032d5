description: a stale entry would take one tensor for two
program: |
  import torch

  @torch.compile
  def f(x, y):
      return x + y if x is y else x - y
inputs:
  a: {shape: [4]}
  b: {shape: [4]}
calls:
  - f(a, b)
  - f(a, a)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["Duplicate tensors found: 'x' and 'y'"]}
