description: a write to an input turns CUDA graphs off, and so does having no GPU
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def step(x):
      return x.add_(1).sin()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [64]}
calls: [step(x)]
golden: false
expect: {cudagraph_skips: {min: 1}}
