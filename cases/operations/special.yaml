description: the special functions and roundings are differentiated and fused
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, p):
      y = x.exp() + x.exp2() + x.expm1() + p.log() + p.log2() + p.log1p()
      y = y + x.sin() + x.cos() + x.tanh() + x.sigmoid() + x.erf()
      return y + x.floor() + x.ceil() + x.round() + x.trunc()
inputs:
  x: {shape: [4, 6], grad: true}
  p: {shape: [4, 6], range: [0.5, 2], grad: true}
calls:
  - f(x, p)
expect:
  autodiff: {fusible: [exp, exp2, expm1, log, log2, log1p, sin, cos, tanh, sigmoid, erf, floor, ceil, round, trunc], groups: 1}
  fused: [[exp, exp2, expm1, log, log2, log1p, sin, cos, tanh, sigmoid, erf, floor, ceil, round, trunc]]
  kernels: {forward: 1, backward: 1}
