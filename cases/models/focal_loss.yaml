description: a focal loss is reduced as it is computed
program: |
  import torch

  @torch.compile
  def f(logits, target):
      p = torch.sigmoid(logits)
      right = torch.where(target, p, 1 - p)
      return (-(1 - right) ** 2 * right.log()).mean()
inputs:
  logits: {shape: [6, 9], grad: true}
  target: {shape: [6, 9], dtype: bool}
calls:
  - f(logits, target)
expect:
  kernels: {forward: 1, backward: 1}
