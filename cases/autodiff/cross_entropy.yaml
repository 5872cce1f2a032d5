description: the class lookup fuses with the log-softmax
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(logits, target):
      return F.cross_entropy(logits * 0.5, target)
matrix: {device: [cpu, cuda]}
inputs:
  logits: {shape: [6, 11], grad: true}
  target: {shape: [6], dtype: int64, range: [0, 10]}
calls:
  - f(logits, target)
expect:
  autodiff: {fusible: [mul, cross_entropy]}
  fused: [[mul, cross_entropy]]
  kernels: {forward: {max: 2}, backward: 1}
