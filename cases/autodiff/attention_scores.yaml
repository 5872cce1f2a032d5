description: softmax is differentiated and fused with its scale; the product is only differentiated
program: |
  import torch

  @torch.compile
  def f(q, k):
      scores = q @ k.t()
      return torch.softmax(scores * 0.25, -1)
matrix: {device: [cpu, cuda]}
inputs:
  q: {shape: [6, 16], grad: true}
  k: {shape: [10, 16], grad: true}
calls:
  - f(q, k)
logs: autodiff,fusion
expect:
  autodiff: {fusible: [mul, softmax], nonfusible: [matmul], groups: 1}
  fused: [[mul, softmax]]
  fused_backward: [[mul, softmax]]
  kernels: {forward: 1, backward: 1}
