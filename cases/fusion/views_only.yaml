description: views are not kernels
program: |
  import torch

  @torch.compile
  def f(x):
      return x.t()[1:].unsqueeze(0)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 4]}
calls:
  - f(x)
expect:
  graphs: 1
  kernels: {forward: 0}
