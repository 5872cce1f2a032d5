description: cotangents are read where they lie, whether dense, transposed, broadcast or strided
program: |
  import torch

  f = torch.compile(lambda t: t.cos(), dynamic=True)
  for rows in [2, 3]:
      x = torch.linspace(0, 1, rows * 4).reshape(rows, 4).requires_grad_()
      weights = torch.arange(rows * 8.0)
      for cotangent in [weights[:rows * 4].view(rows, 4), weights[:rows * 4].view(4, rows).t(),
                        weights[:4].expand(rows, 4), weights[::2].view(rows, 4)]:
          gradient = torch.autograd.grad(f(x), x, cotangent)[0]
          torch.testing.assert_close(gradient, -x.sin() * cotangent)
expect:
  graphs: 1
  kernels: {backward: 3}
