description: every legal target of sum_to_size, and the full size aliases the input
program: |
  import torch

  @torch.compile
  def f(x, size):
      return x.sum_to_size(size)

  def aliases(x):
      f(x, (4, 8)).zero_()
      return x
inputs:
  x: {shape: [4, 8], grad: true}
calls:
  - "[f(x, size) for size in [(8,), (1, 8), (4, 1), ()]]"
  - aliases(torch.ones(4, 8))
expect: {recompiles: 4}
