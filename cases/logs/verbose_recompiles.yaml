description: the verbose form names every difference, and the plain form the first
program: |
  import torch

  @torch.compile
  def f(x, n):
      return x * n
calls:
  - f(torch.ones(4), 2)
  - f(torch.ones(5, dtype=torch.float64), 3)
logs: recompiles_verbose
expect:
  recompiles: 1
  log: {contains: ["dtype mismatch", "size mismatch", "n == 2 failed"]}
