description: choices between values fuse, and treat NaN and infinity as eager runs do
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, edges):
      y = torch.minimum(x, edges).nan_to_num(0.0, 3.0, -3.0) + torch.maximum(x, -x).clamp(0.5, 1.5)
      y = torch.where(edges.isnan(), y, 2.0).masked_fill(edges.isinf(), -1.0) + y
      return y.tril(1) - x.triu()
inputs:
  x: {shape: [4, 6], grad: true}
  edges: {values: [.nan, .inf, -.inf, 0.0, 1.0, -1.0]}
calls:
  - f(x, edges)
expect:
  autodiff: {fusible: [minimum, maximum, nan_to_num, clamp, where, masked_fill, tril, triu]}
  fused: [[minimum, maximum, nan_to_num, clamp, where, masked_fill, isnan, isinf, tril, triu]]
