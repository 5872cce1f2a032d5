description: a tensor written out in the function is fresh in every call
program: |
  import torch

  @torch.compile
  def f(x):
      table = torch.tensor([1.0, 2.0])
      table += x
      return table, torch.zeros(2)

  for _ in range(3):
      table, zeros = f(torch.ones(2))
      print(table.tolist(), zeros.tolist())
      zeros.add_(1)
expect:
  graphs: 1
