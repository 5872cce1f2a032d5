description: views cost no kernel of their own, and gradients pass back through them
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, row):
      y = x.view(2, 2, 6).permute(1, 0, 2).transpose(0, 1).reshape(4, 6).t().T
      y = y.unsqueeze(0).squeeze(0).flatten(1) * row.expand(4, 6) + row.expand_as(x)
      return y.contiguous().clone() + x.detach()[None, ..., :1][0]
inputs:
  x: {shape: [4, 6], grad: true}
  row: {shape: [6], grad: true}
calls:
  - f(x, row)
expect:
  kernels: {forward: 1}
  fused: [[mul, add]]
  autodiff: {groups: 1}
