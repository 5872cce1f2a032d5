description: a stale entry would answer `is` as before
program: |
  import torch

  @torch.compile
  def f(x, a, b):
      return x + 1 if a is b else x - 1

  same = [0]
inputs:
  x: {shape: [4]}
calls:
  - f(x, [0], [0])
  - f(x, same, same)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["a is not b failed"]}
