description: the norms fuse with each other, and their parameters get gradients
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, weight, bias):
      return F.rms_norm(F.layer_norm(x, (6,), weight, bias), (6,), weight)
inputs:
  x: {shape: [4, 6], grad: true}
  weight: {shape: [6], grad: true}
  bias: {shape: [6], grad: true}
calls:
  - f(x, weight, bias)
expect:
  autodiff: {fusible: [layer_norm, rms_norm], groups: 1}
  fused: [[layer_norm, rms_norm]]
  kernels: {forward: 1}
