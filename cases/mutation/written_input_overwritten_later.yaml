description: an input that is saved after the graph wrote to it must not be written again
program: |
  import torch

  @torch.compile
  def f(x):
      x.mul_(2)
      return x * x

  x = torch.ones(2, requires_grad=True) + 1
  y = f(x)
  x += 1
  y.sum().backward()
expect:
  error: modified by an inplace operation
