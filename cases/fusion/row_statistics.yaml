description: several reductions of one row share its loop
program: |
  import torch

  @torch.compile
  def f(x):
      return (x - x.amin(1, keepdim=True)) / x.std(1, keepdim=True)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [5, 31]}
calls:
  - f(x)
expect:
  fused: [[amin, sub, std, div]]
  kernels: {forward: 1}
