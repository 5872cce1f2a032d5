description: item() is the first reason, so it is the one given for a graph that has all three
program: |
  import torch

  @torch.compile(mode="reduce-overhead", fullgraph=True)
  def f(x, y):
      x.add_(1)
      shifted = y + 2
      total = x.sum().item()
      return x * total, shifted
inputs:
  x: {shape: [8], device: cuda}
  y: {shape: [8], device: cpu}
calls:
  - f(x, y)
  - f(x, y)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 1
  log:
    contains: [skipping cudagraphs due to incompatible op (item), total = x.sum().item()]
    absent: [cpu device, mutated inputs, recording]
