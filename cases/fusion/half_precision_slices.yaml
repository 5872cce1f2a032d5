description: slices of a widened input read the input, and not a float32 copy of it
program: |
  import torch

  @torch.compile
  def f(x, cosine, sine):
      first, second = x.chunk(2, -1)
      return x * cosine + torch.cat((-second, first), -1) * sine
inputs:
  x: {shape: [4, 20], dtype: bfloat16, grad: true}
  cosine: {shape: [20], dtype: bfloat16}
  sine: {shape: [20], dtype: bfloat16}
calls:
  - f(x, cosine, sine)
expect:
  kernels: {forward: 1, backward: 1}
