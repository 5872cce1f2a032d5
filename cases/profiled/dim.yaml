description: an int used as a dim is fixed by its guard, however often it changes
program: |
  import torch

  @torch.compile
  def f(x, dim):
      return torch.softmax(x * 2, dim)
inputs:
  x: {shape: [3, 4, 5], grad: true}
calls:
  - "[f(x, dim) for dim in [0, 1, 2, 1, 0]]"
logs: recompiles
expect:
  graphs: 3
  fused: [[mul, softmax]]
  log: {contains: ["0/1: dim == 1 failed. expected 1, actual 2"]}
