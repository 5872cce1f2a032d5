description: a parameter replaces a top-level constant
program: |
  import torch

  DEPTH = 1

  @torch.compile
  def f(x):
      for _ in range(DEPTH):
          x = x.sin()
      assert DEPTH == 3
      return x
params: {DEPTH: 3}
calls:
  - f(torch.ones(2))
expect: {graphs: 1}
