description: soft capping fuses with the log-softmax after it
program: |
  import torch

  @torch.compile
  def f(x):
      return (torch.tanh(x / 30) * 30).log_softmax(-1)
inputs:
  x: {shape: [4, 27], grad: true}
calls:
  - f(x)
expect:
  kernels: {forward: 1, backward: 1}
