description: a replay sees new inputs, wherever they lie, and new values in old ones
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def f(x, w):
      return torch.softmax(x @ w, -1).cumsum(0)
inputs:
  a: {shape: [4, 8], device: cuda}
  b: {shape: [4, 8], device: cuda}
  wide: {shape: [33], device: cuda}
  w: {shape: [8, 8], device: cuda}
calls:
  - f(a, w)
  - f(a, w)
  - f(a.mul_(2), w.neg_())
  - f(b, w)
  - f(wide[1:].view(4, 8), w)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 0
  log: {contains: [warming up, recording, replaying, replaying, replaying, replaying]}
