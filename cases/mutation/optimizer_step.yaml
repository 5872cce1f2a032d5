description: updates of several inputs are one kernel that stores in place
program: |
  import torch

  @torch.compile
  def f(weight, moment, grad):
      moment.mul_(0.9).add_(grad)
      weight.sub_(moment, alpha=0.01)
inputs:
  weight: {shape: [5, 9]}
  moment: {shape: [5, 9]}
  grad: {shape: [5, 9]}
calls:
  - f(weight, moment, grad)
  - f(weight, moment, grad)
expect:
  fused: [[mul, add, sub]]
  kernels: {forward: 1}
