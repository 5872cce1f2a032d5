description: pooling and rescaling stay on either side of the product
program: |
  import torch

  @torch.compile
  def f(x, weight):
      gate = torch.sigmoid(x.mean((2, 3)) @ weight)
      return x * gate[:, :, None, None]
inputs:
  x: {shape: [2, 4, 3, 3]}
  weight: {shape: [4, 4]}
calls:
  - f(x, weight)
expect:
  kernels: {forward: 2}
  apart: [[mean, sigmoid]]
