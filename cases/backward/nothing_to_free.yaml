description: a backward pass that saved nothing can run twice, as it can eagerly
program: |
  import torch

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  total = torch.compile(lambda t: (t + t).sum())(x)
  total.backward()
  total.backward()
  assert x.grad.tolist() == [4.0, 4.0]
expect:
  graphs: 1
