description: a retained graph runs again, with the kernel that it has
program: |
  import torch

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  total = torch.compile(lambda t: (t * t).sum())(x)
  total.backward(retain_graph=True)
  total.backward()
  assert x.grad.tolist() == [4.0, 8.0]
expect:
  kernels: {forward: 1, backward: 1}
