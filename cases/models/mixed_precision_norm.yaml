description: a half-precision norm that computes in float32
program: |
  import torch

  @torch.compile
  def f(x, weight):
      wide = x.float()
      return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6)).type_as(x) * weight
inputs:
  x: {shape: [5, 24], grad: true, dtype: bfloat16}
  weight: {shape: [24], grad: true, dtype: bfloat16}
calls:
  - f(x, weight)
expect:
  kernels: {forward: 1, backward: 1}
