description: the place of an extreme is the first of equals, or the first NaN, and needs no library call
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      high, low = x.max(1), x.min(1)
      places = x.argmax(1) + x.argmin(1) + high.indices + low.indices
      return high.values, low.values, places, (x > 2).any(1), (x > 0).all(1)
inputs:
  x: {values: [[1.0, 3.0, 3.0], [2.0, .nan, .nan], [0.0, 0.0, 1.0]], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [max, min]}
  fused: [[max, min, argmax, argmin, any, all]]
