description: a write to an input that is no leaf gives it, and its base, a new history
program: |
  import torch

  @torch.compile
  def scale(part, factor):
      part.mul_(factor)

  leaf = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
  factor = torch.tensor([5.0, 7.0], requires_grad=True)
  base = leaf * 1
  scale(base[1], factor)
  base.square().sum().backward()
  print(base.tolist(), leaf.grad.tolist(), factor.grad.tolist())
expect:
  graphs: 1
