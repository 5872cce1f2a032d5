description: a gate that splits its own input
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x):
      value, gate = x.chunk(2, -1)
      return value * F.gelu(gate, approximate="tanh")
inputs:
  x: {shape: [5, 16], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
