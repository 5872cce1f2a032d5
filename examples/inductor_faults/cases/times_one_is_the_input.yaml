description: x * 1 returns x itself, so a write to the result would change the input
program: |
  import torch

  @torch.compile
  def f(x):
      return x * 1
inputs:
  x: {shape: [2, 2]}
calls:
  - f(x)
xfail:
  reason: Inductor in PyTorch 2.16.0; https://github.com/pytorch/pytorch/issues/197893
  failure: shares memory wrongly
