description: rotary embedding on neighbouring pairs is one kernel each way
program: |
  import torch

  @torch.compile
  def f(x, cos, sin):
      even, odd = x[..., 0::2], x[..., 1::2]
      return torch.stack([even * cos - odd * sin, odd * cos + even * sin], -1).flatten(-2)
inputs:
  x: {shape: [2, 5, 8], grad: true}
  cos: {shape: [5, 4]}
  sin: {shape: [5, 4]}
calls:
  - f(x, cos, sin)
expect:
  kernels: {forward: 1, backward: 1}
