description: a sum of many inputs is kept for backward, since recomputing it would read more
program: |
  import torch

  @torch.compile
  def f(a, b, c, d):
      return (a + b + c + d).sin()
matrix: {device: [cpu, cuda]}
inputs:
  a: {shape: [32], grad: true}
  b: {shape: [32], grad: true}
  c: {shape: [32], grad: true}
  d: {shape: [32]}
calls:
  - f(a, b, c, d)
logs: autodiff
expect:
  log: {contains: ["keeps for backward: float32[32]"]}
  kernels: {forward: 1, backward: 1}
