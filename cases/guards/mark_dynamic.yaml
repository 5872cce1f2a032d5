description: a marked dimension is symbolic from the first call
program: |
  import torch

  @torch.compile
  def f(x):
      return x * 2

  def marked(size):
      x = wave(size)
      torch._dynamo.mark_dynamic(x, 0)
      return x

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - f(marked(4))
  - f(marked(5))
  - f(wave(6))
expect: {graphs: 1, recompiles: 0}
