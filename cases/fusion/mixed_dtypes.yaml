description: conversions fuse, and each one rounds
program: |
  import torch

  @torch.compile
  def f(x, counts):
      return (x.half().float() * counts).long() % 7
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [35], range: [1, 9]}
  counts: {shape: [35], dtype: int32, range: [1, 50]}
calls:
  - f(x, counts)
expect:
  fused: [[half, float, mul, long, remainder]]
  kernels: {forward: 1}
