description: one output's backward pass frees what it shares with another
program: |
  import torch

  @torch.compile
  def f(x):
      shared = x.sin()
      return shared + 1, shared + 2

  first, second = f(torch.tensor([1.0, 2.0], requires_grad=True))
  first.sum().backward()
  second.sum().backward()
expect:
  error: a second time
