description: calls are inlined and loops over Python values are unrolled
program: |
  import torch

  def step(x):
      return x.sin()

  @torch.compile
  def f(x):
      for _ in range(3):
          x = step(x)
      return x
inputs:
  x: {shape: [4], grad: true}
calls:
  - f(x)
expect: {graphs: 1, graph_breaks: 0, kernels: {forward: 1}}
