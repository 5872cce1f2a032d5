description: a plain function is recorded and replayed, with no skip
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def step(x):
      return x.sin() + 1
inputs:
  x: {shape: [64], device: cuda}
calls: [step(x), step(x), step(x)]
golden: false
expect: {cudagraph_skips: 0}
