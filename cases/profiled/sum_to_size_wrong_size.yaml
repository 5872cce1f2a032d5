description: a target that does not broadcast is an error, also after a legal one
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x, size):
      return x.sum_to_size(size)

  f(torch.ones(4, 8), (1, 8))
  f(torch.ones(4, 8), (2, 8))
expect:
  error: sum_to_size cannot broadcast
