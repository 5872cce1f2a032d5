description: writes to ordinary inputs turn CUDA graphs off, and the warning shows the write
program: |
  import torch

  def decay(average, x):
      average.mul_(0.9)
      average += 0.1 * x

  @torch.compile(mode="reduce-overhead")
  def f(x, mean, latest):
      decay(mean, x)
      latest.copy_(x)
      return x - mean
inputs:
  x: {shape: [8], device: cuda}
  mean: {shape: [8], device: cuda}
  latest: {shape: [8], device: cuda}
calls:
  - f(x, mean, latest)
  - f(x, mean, latest)
logs: cudagraphs
expect:
  cudagraph_skips: 1
  log:
    contains: ["mutated inputs (2 instances): mean, latest", "decay(mean, x)", average.mul_(0.9)]
    absent: [recording]
