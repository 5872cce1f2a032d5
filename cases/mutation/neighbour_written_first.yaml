description: a write to one half of a buffer does not spoil a later save of the other half
program: |
  import torch

  @torch.compile
  def f(left, right, w):
      left.add_(1)
      return (right * w).cumsum(0)

  buffer = torch.ones(4)
  w = torch.ones(2, requires_grad=True)
  f(buffer[:2], buffer[2:], w).sum().backward()
  print(buffer.tolist(), w.grad.tolist())
expect:
  graphs: 1
