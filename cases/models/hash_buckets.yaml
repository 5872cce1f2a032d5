description: integer mixing wraps around and stays exact
program: |
  import torch

  @torch.compile
  def f(ids):
      mixed = (ids * 6364136223846793005 + 1442695040888963407) ^ (ids // 7)
      return mixed % 1009
inputs:
  ids: {shape: [27], dtype: int64, range: [0, 1000000]}
calls:
  - f(ids)
expect:
  kernels: {forward: 1}
