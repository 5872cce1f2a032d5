description: gradients of a compiled function accumulate, and agree with autograd.grad
program: |
  import torch

  torch.set_num_threads(1)
  torch.set_default_device("cpu")

  @torch.compile
  def f(x, y):
      return (x + y).sin().sum()

  x = torch.linspace(-1, 1, 5).requires_grad_()
  y = torch.zeros(5, requires_grad=True)
  f(x, y).backward()
  f(x, y).backward()
  y.grad.zero_()
  torch.testing.assert_close(x.grad, 2 * x.detach().cos())
  torch.testing.assert_close(x.grad, 2 * torch.autograd.grad(f(x, y), y)[0])
  assert y.grad.tolist() == [0.0] * 5
expect:
  graphs: 1
