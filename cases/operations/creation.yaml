description: new tensors that only feed arithmetic are never written out
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      y = x + torch.zeros(6) + torch.ones(4, 1) + torch.full((6,), 2.5) + torch.empty(6).zero_()
      y = y + torch.zeros_like(x) + torch.ones_like(x) + torch.full_like(x, 3) + torch.empty_like(x).fill_(1)
      return y * torch.arange(1, 7) + torch.linspace(-1, 1, 6) * torch.tensor(0.5)
inputs:
  x: {shape: [4, 6]}
calls:
  - f(x)
expect:
  fused: [[zeros, ones, full, zeros_like, ones_like, full_like, arange, linspace, tensor, add]]
  kernels: {forward: 1}
