description: two arrows add a pass's internals
program: |
  import torch

  @torch.compile
  def f(x):
      return (x * 2).sum(0) + 1
calls:
  - f(torch.ones(4, 3))
dump: ">>partition"
expect:
  log: {contains: ["[DEBUG program.py:4] [0/0] partition"]}
