description: a long chain is cut into kernels of bounded size
program: |
  import torch

  @torch.compile
  def f(x):
      for _ in range(150):
          x = x.sin()
      return x
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [8]}
calls:
  - f(x)
golden: false
expect:
  kernels: {forward: 2}
