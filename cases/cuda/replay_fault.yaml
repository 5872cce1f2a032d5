description: an index out of bounds is an error in a replay, as it is in eager mode
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def f(x, index):
      return x.gather(0, index) * 2
inputs:
  x: {shape: [8], device: cuda}
  index: {shape: [2], dtype: int64, values: [7, 0], device: cuda}
calls:
  - f(x, index)
  - f(x, index)
  - f(x, index.add_(1))
logs: cudagraphs
expect:
  error: out of bounds
  log: {contains: [replaying, replaying]}
