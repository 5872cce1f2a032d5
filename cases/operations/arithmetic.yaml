description: arithmetic is differentiated, and is one kernel each way
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, p):
      y = (x + p).sub(x.square(), alpha=0.5) * -x / p
      y = y.abs().pow(p) + x.sign() + p.reciprocal() + p.sqrt() + p.rsqrt()
      return y.lerp(x, 0.25).addcmul(x, p, value=2).addcdiv(x, p)
inputs:
  x: {shape: [4, 6], grad: true}
  p: {shape: [4, 6], range: [0.5, 2], grad: true}
calls:
  - f(x, p)
expect:
  autodiff: {fusible: [add, sub, square, mul, neg, div, abs, pow, sign, reciprocal, sqrt, rsqrt, lerp, addcmul, addcdiv], groups: 1}
  fused: [[add, sub, square, mul, neg, div, abs, pow, sign, reciprocal, sqrt, rsqrt, lerp, addcmul, addcdiv]]
  kernels: {forward: 1, backward: 1}
