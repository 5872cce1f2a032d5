description: work that is ready early waits, to fuse with its user
program: |
  import torch

  @torch.compile
  def f(x, w, y):
      gate = y.sigmoid()
      return (x @ w) * gate
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 6]}
  w: {shape: [6, 5]}
  y: {shape: [4, 5]}
calls:
  - f(x, w, y)
expect:
  fused: [[sigmoid, mul]]
  kernels: {forward: 1}
