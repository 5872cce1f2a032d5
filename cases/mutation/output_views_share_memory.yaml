description: outputs that alias each other eagerly do so when compiled
program: |
  import torch

  @torch.compile
  def f(x):
      y = x * 2
      return y[0], y.t(), y, y, x.view(-1)

  x = torch.ones(2, 3)
  row, turned, whole, again, flat = f(x)
  row.add_(1)
  flat[4] = 9
  print(turned.tolist(), whole is again, x.tolist())
expect:
  kernels: {forward: 1}
