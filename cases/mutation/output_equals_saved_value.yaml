description: an output may be overwritten although the tape has saved an equal value
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sort()[0], x.sort()[1]

  x = torch.tensor([3.0, 1.0, 2.0], requires_grad=True)
  values, indices = f(x)
  indices[0] = 0
  (values * torch.arange(3.0)).sum().backward()
  print(x.grad.tolist())
expect:
  graphs: 1
