description: a stale entry would take the old branch
program: |
  import torch

  @torch.compile
  def f(x, flip):
      return -x if flip else x + 1
inputs:
  x: {shape: [4]}
calls:
  - f(x, False)
  - f(x, True)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["flip == False failed. expected False, actual True"]}
