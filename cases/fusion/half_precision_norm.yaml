description: the casts of weight gradients do not split the backward pass of a bfloat16 norm
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, gain):
      return F.layer_norm(x, (24,), gain)
inputs:
  x: {shape: [6, 24], dtype: bfloat16, grad: true}
  gain: {shape: [24], dtype: bfloat16, grad: true}
calls:
  - f(x, gain)
dump: plan
expect:
  log:
    contains: ["row and column for i0 < 6, i1 < 24", "pointwise for i0 < 24"]
    absent: ["pointwise for i0 < 6"]
golden: false
