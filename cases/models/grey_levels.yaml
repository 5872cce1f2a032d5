description: a reduction over three channels keeps the pixels as its vector axis
program: |
  import torch

  @torch.compile
  def f(image, weights):
      return (image * weights).sum(-1).clamp(0, 1)
inputs:
  image: {shape: [5, 9, 3], fill: uniform}
  weights: {values: [0.3, 0.6, 0.1]}
calls:
  - f(image, weights)
expect:
  kernels: {forward: 1}
