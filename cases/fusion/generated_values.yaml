description: index ranges and constants never reach memory
program: |
  import torch

  @torch.compile
  def f(x):
      rows = torch.arange(x.shape[0], device=x.device)[:, None]
      return torch.where(rows >= torch.arange(x.shape[1], device=x.device), x, 0.0)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [5, 7]}
calls:
  - f(x)
expect:
  fused: [[arange, ge, where]]
  kernels: {forward: 1}
