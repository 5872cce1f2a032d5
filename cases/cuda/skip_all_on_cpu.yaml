description: a graph with no CUDA tensor is skipped too, and says so plainly
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def f(x):
      return x.exp() + 1
inputs:
  x: {shape: [8]}
calls:
  - f(x)
expect:
  cudagraph_skips: 1
  log: {contains: ["cpu device (x): the whole graph runs on the CPU", return x.exp() + 1]}
