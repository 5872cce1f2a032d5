description: unscaling checks for overflow in the same pass
program: |
  import torch

  @torch.compile
  def f(grad, scale):
      grad.div_(scale)
      return (grad.isinf() | grad.isnan()).any()
inputs:
  grad: {values: [1.0, .inf, -3.0, 4.0]}
  scale: {values: 128.0}
calls:
  - f(grad, scale)
expect:
  kernels: {forward: 1}
