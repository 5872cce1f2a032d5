description: a second backward pass through freed values is an error
program: |
  import torch

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  total = torch.compile(lambda t: t.sin().sum())(x)
  total.backward()
  total.backward()
expect:
  error: a second time
