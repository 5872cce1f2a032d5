description: an explicit conversion rounds, even in the middle of a kernel
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      error = (x.half().float() - x) + (x.bfloat16().type_as(x) - x) * 0.125
      whole = (x * 4).long() + x.int() + (x > 0).to(torch.int32).bool()
      return error.double().cpu() * 1024, whole
inputs:
  x: {shape: [4, 6]}
calls:
  - f(x)
expect:
  fused: [[half, float, bfloat16, type_as, double, long, int, to, bool]]
  kernels: {forward: 1}
