description: bfloat16 is differentiated and fused as float32 is
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(gate, up):
      return F.silu(gate) * up
matrix: {device: [cpu, cuda]}
inputs:
  gate: {shape: [5, 19], grad: true, dtype: bfloat16}
  up: {shape: [5, 19], grad: true, dtype: bfloat16}
calls:
  - f(gate, up)
expect:
  autodiff: {fusible: [silu, mul]}
  kernels: {forward: 1, backward: 1}
