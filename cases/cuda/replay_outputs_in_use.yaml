description: outputs that are kept, written to or fed back survive later replays
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def f(x):
      return x.sin() + 1

  def chain(x):
      results = [f(x)]
      for _ in range(4):
          results.append(f(results[-1]))
          results[-2].mul_(3)
      return results
inputs:
  x: {shape: [8], device: cuda}
calls:
  - chain(x)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 0
  log: {contains: [replaying, replaying, replaying, replaying]}
