description: symbolic arithmetic that overflows raises, as it does eagerly
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x, n):
      return x * (n * n)

  f(torch.ones(2), 3)
  f(torch.ones(2), 2**40)
logs: recompiles
expect:
  error: does not fit in a 64-bit int
  log: {contains: ["arithmetic on symbolic ints overflows"]}
