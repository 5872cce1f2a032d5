description: sizes that happen to be equal are not assumed to stay so
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return x.sum(0) * 2
calls:
  - f(torch.rand(4, 4))
  - f(torch.rand(5, 6))
expect: {graphs: 1, recompiles: 0}
drivers:
  torch: {xfail: PyTorch gives equal sizes one symbol}
