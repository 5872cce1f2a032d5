description: a target of higher rank is an error
program: |
  import torch

  torch.compile(lambda x: x.sum_to_size((1, 4, 8)))(torch.ones(4, 8))
expect:
  error: sum_to_size cannot broadcast
