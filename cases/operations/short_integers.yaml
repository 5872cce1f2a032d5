description: uint8, int8 and int16 wrap after every operation, and fuse like any other dtype
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      a, b, c = x.byte(), x.char(), x.short()
      return [(a * 7 + 200) // 3, -b * b, (c * c).abs(), a + b, ~a < 100, (x * 0.5).char().float(),
              (a * a).amax(1), (b * 3).sum(1, dtype=torch.int8), c.amin(1)]
inputs:
  x: {shape: [8, 75], dtype: int32, range: [-40000, 40000]}
calls:
  - f(x)
golden: false
expect:
  fused: [[byte, char, short, mul, floor_divide, neg, abs, bitwise_not, amax, sum, amin]]
  kernels: {forward: 1}
