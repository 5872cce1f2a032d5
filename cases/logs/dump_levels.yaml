description: a bare pass dumps its graph, and a '>' adds each rewrite; the last mention wins
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin() + 1
calls:
  - f(torch.ones(4))
dump: ">>partition:>fuse.cpp:partition"
expect:
  log:
    contains: ["[DUMP program.py:4] [0/0] partition", "[UPDATE program.py:5] [0/0] fuse"]
    absent: ["[DEBUG ", "simplify"]
