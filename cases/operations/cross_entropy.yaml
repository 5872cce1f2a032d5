description: the class lookup fuses, with weights, an ignored class and smoothing too
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, classes, weight):
      plain = F.cross_entropy(x * 2, classes, reduction="none")
      return plain + F.cross_entropy(x, classes, weight, ignore_index=2, reduction="none", label_smoothing=0.1)
inputs:
  x: {shape: [4, 6], grad: true}
  classes: {values: [5, 2, 0, 3], dtype: int64}
  weight: {shape: [6], range: [0.5, 2]}
calls:
  - f(x, classes, weight)
expect:
  autodiff: {fusible: [mul, cross_entropy], groups: 1}
  fused: [[mul, cross_entropy]]
  kernels: {forward: 1, backward: 1}
