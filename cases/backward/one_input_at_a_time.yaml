description: a gradient for one input neither frees nor checks what only another needs
program: |
  import torch

  @torch.compile
  def f(x, y, scale):
      return (x.sin() + y * scale).sum(), x + 1

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  y = torch.tensor([0.5, -1.0], requires_grad=True)
  scale = torch.tensor([3.0, 4.0])
  total, shifted = f(x, y, scale)
  print(torch.autograd.grad(total, y)[0].tolist())
  scale += 1
  print(torch.autograd.grad(total, x)[0].tolist())
  print(torch.autograd.grad(shifted.sum(), x)[0].tolist())
expect:
  graphs: 1
