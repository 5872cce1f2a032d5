description: chunks of a symbolic size add up to the whole, so one kernel serves them all
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x, scale):
      first, second = x.chunk(2, -1)
      return x * scale + torch.cat((-second, first), -1)
inputs:
  x: {shape: [3, 8], grad: true}
  wider: {shape: [5, 14], grad: true}
  odd: {shape: [5, 7], grad: true}
calls:
  - {call: "f(x, x[0].detach())", expect: {kernels: {forward: 1, backward: 1}}}
  - f(wider, wider[0].detach())
  - f(odd, odd[0].detach())
expect:
  recompiles: 1
