description: two leaves with equal gradients do not share them
program: |
  import torch

  x = torch.ones(3, requires_grad=True)
  y = torch.ones(3, requires_grad=True)
  torch.compile(lambda a, b: (a + b).sin().sum())(x, y).backward()
  x.grad.zero_()
  print(x.grad.tolist(), y.grad.tolist())
expect:
  kernels: {backward: 1}
