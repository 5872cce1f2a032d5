description: sums along both axes read the input once
program: |
  import torch

  @torch.compile
  def f(x):
      y = x.abs()
      return y.amax(1), y.sum(0)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [12, 17]}
calls:
  - f(x)
expect:
  fused: [[abs, amax, sum]]
  kernels: {forward: 1}
