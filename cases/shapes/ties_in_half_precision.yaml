description: backward recomputes a half-precision value with the very bits that forward compared
program: |
  import torch

  x = torch.linspace(-3, 3, 96).reshape(4, 24).bfloat16().requires_grad_()
  def f(t):
      return (t * 1.37 + 0.11).sin().amax(1)

  got = torch.autograd.grad(torch.compile(f)(x).sum(), x)[0]
  torch.testing.assert_close(got, torch.autograd.grad(f(x).sum(), x)[0])
expect:
  kernels: {forward: 1, backward: 1}
