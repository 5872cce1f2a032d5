description: a float that changes becomes a kernel argument
program: |
  import torch

  @torch.compile
  def f(x, n):
      return x * n
inputs:
  x: {shape: [4], grad: true}
calls:
  - f(x, 2.0)
  - f(x, 3.0)
  - {call: "f(x, 4.0)", expect: {recompiles: 0}}
logs: recompiles
expect: {graphs: 2}
