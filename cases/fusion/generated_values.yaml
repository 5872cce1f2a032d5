description: index ranges and constants never reach memory
program: |
  import torch

  @torch.compile
  def f(x):
      rows = torch.arange(x.shape[0])[:, None]
      return torch.where(rows >= torch.arange(x.shape[1]), x, 0.0)
inputs:
  x: {shape: [5, 7]}
calls:
  - f(x)
expect:
  fused: [[arange, ge, where]]
  kernels: {forward: 1}
