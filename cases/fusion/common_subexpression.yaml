description: equal work is done once, and reported under both names
program: |
  import torch

  @torch.compile
  def f(x):
      return x.mean(1), x.sum(1)
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 9]}
calls:
  - f(x)
dump: fuse
expect:
  fused: [[mean, sum]]
  kernels: {forward: 1}
