description: integer weights are unpacked and scaled by group
program: |
  import torch

  @torch.compile
  def f(packed, scales):
      values = (packed % 16 - 8).view(4, 3, 8) * scales[..., None]
      return values.view(4, 24).bfloat16()
inputs:
  packed: {shape: [4, 24], dtype: int32, range: [0, 256]}
  scales: {shape: [4, 3]}
calls:
  - f(packed, scales)
expect:
  kernels: {forward: 1}
