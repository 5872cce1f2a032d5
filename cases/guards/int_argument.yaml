description: an int that changes becomes a kernel argument, with no rule for 0 and 1
program: |
  import torch

  @torch.compile
  def f(x, n):
      return x * n
inputs:
  x: {shape: [4], grad: true}
calls:
  - f(x, 2)
  - f(x, 3)
  - {call: "[f(x, n) for n in [4, 1, 0, -1]]", expect: {recompiles: 0}}
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["n == 2 failed. expected 2, actual 3", "return x * n", "new version: n"]}
