description: a group of one operation is kept
program: |
  import torch

  @torch.compile
  def f(x):
      return x.erf()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [5], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [erf], groups: 1}
  kernels: {forward: 1, backward: 1}
