description: a stale entry would keep the default of the first function
program: |
  import torch

  def make(default):
      return lambda x, gain=default: x * gain

  @torch.compile
  def f(x, scale):
      return scale(x)
inputs:
  x: {shape: [4]}
calls:
  - f(x, make(2))
  - f(x, make(3))
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["gain (default of scale) == 2 failed"]}
