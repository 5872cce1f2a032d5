description: comparisons and logic make one kernel
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, i):
      near = torch.logical_or(torch.logical_and(x > -1, x <= 1), torch.logical_not(x < 2))
      return (near & (i != 0)) | ((i == 3) ^ ~(i >= 2))
inputs:
  x: {shape: [4, 6]}
  i: {shape: [4, 6], dtype: int32, range: [0, 5]}
calls:
  - f(x, i)
expect:
  fused: [[eq, ne, lt, le, gt, ge, logical_and, logical_or, logical_not, bitwise_and, bitwise_or, bitwise_xor, bitwise_not]]
  kernels: {forward: 1}
