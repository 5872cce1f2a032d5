description: a sign-based step reads the momentum before it replaces it
program: |
  import torch

  @torch.compile
  def f(weight, grad, moment):
      weight.sub_(torch.lerp(moment, grad, 0.1).sign(), alpha=0.01)
      moment.lerp_(grad, 0.01)
inputs:
  weight: {shape: [30]}
  grad: {shape: [30]}
  moment: {shape: [30]}
calls:
  - f(weight, grad, moment)
expect:
  kernels: {forward: 1}
