description: a stale entry would not see its own write through the other name
program: |
  import torch

  @torch.compile
  def f(x, written, read):
      written[0] = x * 2
      return read[0] + 1

  def both(x):
      shared = [x * 5]
      return f(x, shared, shared)
inputs:
  x: {shape: [4]}
calls:
  - f(x, [x * 3], [x * 4])
  - both(x)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["Duplicate objects found: 'written' and 'read'"]}
