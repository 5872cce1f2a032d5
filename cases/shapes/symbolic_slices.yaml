description: slices and cat take their offsets at run time
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return torch.cat([x[1:], x[:1]]) * x
inputs:
  a: {shape: [6, 3], grad: true}
  b: {shape: [11, 5], grad: true}
calls:
  - f(a)
  - f(b)
expect:
  graphs: 1
