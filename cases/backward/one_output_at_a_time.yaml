description: each output can have a backward pass of its own
program: |
  import torch

  @torch.compile
  def f(x, y):
      return x.sin(), y.exp()

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  y = torch.tensor([0.5, -1.0], requires_grad=True)
  first, second = f(x, y)
  first.sum().backward()
  print(x.grad.tolist(), y.grad)
  second.sum().backward()
  print(x.grad.tolist(), y.grad.tolist())
expect:
  kernels: {forward: 2, backward: 2}
