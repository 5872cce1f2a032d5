description: attention is two products, with one kernel between them
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(q, k, v):
      return F.scaled_dot_product_attention(q, k, v, is_causal=True)
inputs:
  q: {shape: [2, 5, 8], grad: true}
  k: {shape: [2, 5, 8], grad: true}
  v: {shape: [2, 5, 8], grad: true}
calls:
  - f(q, k, v)
expect:
  kernels: {forward: {max: 2}}
