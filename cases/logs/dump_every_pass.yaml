description: the passes around fusion each show their rewrites and their internals
program: |
  import torch

  @torch.compile
  def f(x, w):
      y = (x.exp() + x.exp())[:2]
      return (y @ w).relu()
calls:
  - f(torch.ones(4, 3), torch.ones(3, 3))
dump: ">>decompose:>>simplify:>>place:>>plan"
expect:
  log:
    contains:
      - "(exp) repeats earlier work"
      - "(add) stays whole"
      - "(add) is computed by slice; slices: 1"
      - "(slice) moves above add"
      - "is an output as it is"
      - "step 1 calls the library for"
      - "is freed after step 1"
