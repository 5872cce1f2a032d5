description: backward uses the mask that forward drew, and both match an eager run
program: |
  import torch
  import torch.nn.functional as F

  def f(x):
      return F.dropout(x.sin(), 0.4) + torch.rand_like(x)

  compiled = torch.compile(f)
  results = []
  for function in [f, compiled]:
      torch.manual_seed(3)
      x = torch.linspace(1, 2, 64).requires_grad_()
      y = function(x) + function(x)
      y.sum().backward()
      results.append([y, x.grad, torch.rand(2)])
  for got, want in zip(results[1], results[0]):
      torch.testing.assert_close(got, want)
drivers: {torch: {skip: Inductor draws other random numbers than eager does}}
expect:
  fused: [[sin, dropout, rand_like, add]]
