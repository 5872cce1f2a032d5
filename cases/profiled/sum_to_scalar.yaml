description: a sum down to a scalar passes its own guard
program: |
  import torch

  @torch.compile
  def f(x, b):
      return (x + b).sum_to_size(())
inputs:
  x: {shape: [4, 8], grad: true}
  b: {shape: [], grad: true}
calls:
  - f(x, b)
  - f(x, b)
expect: {graphs: 1, recompiles: 0}
