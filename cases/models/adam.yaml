description: an Adam step updates three inputs in place
program: |
  import torch

  @torch.compile
  def f(weight, grad, first, second, rate):
      first.lerp_(grad, 0.1)
      second.mul_(0.999).addcmul_(grad, grad, value=0.001)
      weight.addcdiv_(first, second.sqrt() + 1e-8, value=-rate)
inputs:
  weight: {shape: [4, 9]}
  grad: {shape: [4, 9]}
  first: {shape: [4, 9]}
  second: {shape: [4, 9], fill: uniform}
calls:
  - f(weight, grad, first, second, 0.1)
  - f(weight, grad, first, second, 0.05)
  - f(weight, grad, first, second, 0.025)
expect:
  kernels: {forward: 2}
  recompiles: 1
