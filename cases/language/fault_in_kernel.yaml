description: an error inside compiled code is reported as the eager run reports it
program: |
  import torch

  def pick(table, index):
      return table[index]

  @torch.compile
  def f(table, index):
      return pick(table, index) * 2

  f(torch.ones(3), torch.tensor([0, 2]))
  f(torch.ones(3), torch.tensor([0, 7]))
expect:
  graphs: 1
  error: index 7 is out of bounds
