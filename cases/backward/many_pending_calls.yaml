description: each call of one graph keeps its own values and sizes
program: |
  import torch

  f = torch.compile(lambda t, k: (t * k).exp().sum(), dynamic=True)
  leaves = [torch.linspace(0, 1, n).requires_grad_() for n in [3, 5, 4]]
  sum([f(leaf, 0.5 + i) for i, leaf in enumerate(leaves)]).backward()
  for leaf in leaves:
      print(leaf.grad.tolist())
expect:
  graphs: 1
