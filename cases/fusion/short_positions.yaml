description: a mask of positions is computed in int32, unless that could overflow
program: |
  import torch

  @torch.compile(dynamic=True)
  def window(x):
      position = torch.arange(x.shape[0])
      return x.masked_fill((position[:, None] - position).abs() > 2, 0)

  @torch.compile
  def far(x):
      return x.masked_fill(torch.arange(7) * 1000000000 > 2000000000, 0)
inputs:
  x: {shape: [7, 7]}
calls:
  - window(x)
  - far(x)
dump: plan
golden: false
expect:
  log:
    contains: ["int32 = abs", "int64 = mul"]
