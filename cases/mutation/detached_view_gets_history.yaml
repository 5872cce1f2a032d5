description: a detached view that gains a history still shares its base's memory
program: |
  import torch

  @torch.compile
  def f(x, w):
      y = x * 2
      tail = y.detach()[1:].detach()
      tail.add_(w * w)
      return y, tail

  w = torch.tensor([1.0, 2.0], requires_grad=True)
  y, tail = f(torch.zeros(3), w)
  y += 5
  tail.sum().backward()
  print(y.tolist(), y.requires_grad, tail.tolist(), w.grad.tolist())
  assert tail.tolist() == [6, 9]
expect:
  graphs: 1
