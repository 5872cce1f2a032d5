description: outputs with equal values get memory of their own
program: |
  import torch

  first, second = torch.compile(lambda t: (t.sin(), t.sin()))(torch.ones(3))
  first.zero_()
  print(first.tolist(), second.tolist())
expect:
  kernels: {forward: 1}
