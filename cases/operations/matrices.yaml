description: products are differentiated symbolically and not fused, but a bias is
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, weight, bias):
      y = F.linear(x, weight, bias).tanh()
      y = torch.addmm(bias, y @ weight, weight.t(), alpha=0.5).mm(weight)
      return torch.bmm(y.view(2, 2, 6), x.view(2, 6, 2))
inputs:
  x: {shape: [4, 6], grad: true}
  weight: {shape: [6, 6], range: [-0.5, 0.5], grad: true}
  bias: {shape: [6], grad: true}
calls:
  - f(x, weight, bias)
expect:
  autodiff: {nonfusible: [linear, matmul, addmm, mm, bmm], fusible: [tanh], groups: 1}
  kernels: {forward: 2}
