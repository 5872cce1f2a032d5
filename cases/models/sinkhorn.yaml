description: each kernel of alternating normalisations also sums for the next one
program: |
  import torch

  @torch.compile
  def f(x):
      for _ in range(2):
          x = x / x.sum(1, keepdim=True)
          x = x / x.sum(0, keepdim=True)
      return x
inputs:
  x: {shape: [5, 7], range: [1, 2]}
calls:
  - f(x)
expect:
  kernels: {forward: 3}
