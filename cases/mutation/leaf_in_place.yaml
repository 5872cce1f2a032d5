description: writing to a leaf that needs gradients is an error
program: |
  import torch

  torch.compile(lambda t: t.add_(1))(torch.ones(2, requires_grad=True))
expect:
  error: leaf Variable that requires grad
