description: FUSEC_DISABLE keeps an operation out of every kernel
program: |
  import torch

  @torch.compile
  def f(x):
      return (x.sin() + 1).cos()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [9]}
calls:
  - f(x)
env: {FUSEC_DISABLE: "fuse:add"}
expect:
  apart: [[sin, cos]]
  kernels: {forward: 2}
