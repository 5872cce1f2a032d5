description: between the two products of attention is one kernel, and a fully masked row gives zeros
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(q, k, v, keep):
      return F.scaled_dot_product_attention(q, k, v, attn_mask=keep)
inputs:
  q: {shape: [2, 2, 4], grad: true}
  k: {shape: [2, 3, 4], grad: true}
  v: {shape: [2, 3, 4], grad: true}
  keep: {values: [[true, false, true], [false, false, false]], dtype: bool}
calls:
  - f(q, k, v, keep)
expect:
  kernels: {forward: 1}
  autodiff: {groups: 1}
