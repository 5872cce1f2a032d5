description: one pair of kernels serves every size
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(dynamic=True)
  def f(x):
      return F.layer_norm(x, x.shape[-1:]) * 2
inputs:
  a: {shape: [3, 8], grad: true}
  b: {shape: [17, 35], grad: true}
calls:
  - f(a)
  - f(b)
expect:
  graphs: 1
  kernels: {forward: 1, backward: 1}
