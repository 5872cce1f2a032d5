description: arithmetic on symbolic shapes reaches views and results
program: |
  import torch

  @torch.compile(dynamic=True, fullgraph=True)
  def f(x):
      *leading, width = x.shape
      halves = x.reshape(*leading, 2, width // 2)
      return halves.sum(-2) / width, x.shape[:-1] + (1,), x.shape.numel(), len(x) / 2

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - f(wave(3, 8))
  - f(wave(5, 12))
expect: {graphs: 1}
