description: each set of sizes has its own recording, and more than eight draw a warning
program: |
  import torch

  @torch.compile(mode="reduce-overhead", dynamic=True)
  def f(x):
      return x - x.mean()

  def lengths(x, sizes):
      return [f(x[:size]) for size in sizes]
inputs:
  x: {shape: [16], device: cuda}
calls:
  - call: lengths(x, [2, 3, 2, 3, 2])
    expect: {log: {contains: [warming up, warming up, recording, recording], absent: [more than 8]}}
  - lengths(x, [4, 5, 6, 7, 8, 9, 10])
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 0
  log: {contains: [more than 8 sets of sizes]}
