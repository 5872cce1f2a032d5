description: a float argument and the random key change between replays, and neither is frozen
program: |
  import torch

  @torch.compile(mode="reduce-overhead", dynamic=True)
  def f(x, rate):
      return x * rate + torch.rand_like(x), torch.full_like(x, rate).cumsum(0)

  def sweep(x):
      return [f(x, rate) for rate in [0.5, 1.5, 1.5, -2.5, 4.5]]
inputs:
  x: {shape: [8], device: cuda}
calls:
  - sweep(x)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 0
  log: {contains: [recording, replaying, replaying, replaying, replaying]}
