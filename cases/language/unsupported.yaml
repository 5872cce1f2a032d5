description: a construct outside the language is refused by name, before anything runs
program: |
  import torch

  x = torch.compile(torch.sin)(torch.ones(2))
  total = sum(value for value in x)
expect:
  graphs: 0
  error: fusec does not support generator expressions
