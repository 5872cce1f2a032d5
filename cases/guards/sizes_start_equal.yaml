description: sizes that happen to be equal are not assumed to stay so
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return x.sum(0) * 2

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - f(wave(4, 4))
  - f(wave(5, 6))
expect: {graphs: 1, recompiles: 0}
drivers:
  torch: {xfail: PyTorch gives equal sizes one symbol}
