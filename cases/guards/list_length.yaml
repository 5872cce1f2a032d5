description: a stale entry would drop the last item
program: |
  import torch

  @torch.compile
  def f(xs):
      return sum(xs)
inputs:
  x: {shape: [4]}
calls:
  - f([x, x * 2])
  - f([x, x * 2, x * 3])
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["len(xs) == 2 failed. expected 2, actual 3", "return sum(xs)"]}
