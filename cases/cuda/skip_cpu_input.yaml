description: a 0-d CPU tensor may mix with CUDA tensors, but is never frozen into a graph
program: |
  import torch

  def scaled(t, factor):
      return t * factor

  @torch.compile(mode="reduce-overhead")
  def step(x, rate):
      y = x.tanh()
      return scaled(y, rate) + rate
inputs:
  x: {shape: [4, 8], device: cuda}
  slow: {shape: [], device: cpu, fill: 0.5}
  fast: {shape: [], device: cpu, fill: 3}
calls:
  - step(x, slow)
  - step(x, slow)
  - step(x, fast)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 1
  fused: [[tanh, mul, add]]
  log:
    contains: [skipping cudagraphs due to cpu device (rate), Found from, "line 9, in step", "line 4, in scaled", return t * factor]
    absent: [recording]
