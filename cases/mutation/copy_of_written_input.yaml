description: a copy of an input whose row was stored in place has memory of its own
program: |
  import torch

  @torch.compile
  def f(x, value):
      x[0].copy_(value)
      return torch.empty_like(x).copy_(x)

  x = torch.zeros(3)
  y = f(x, torch.tensor(2.0))
  y += 1
  print(x.tolist(), y.tolist())
  assert x.tolist() == [2, 0, 0]
expect:
  graphs: 1
