description: a copy to the CPU turns CUDA graphs off, and the warning shows where the copy is used
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def f(x):
      on_host = (x * 2).cpu()
      return on_host + 1
inputs:
  x: {shape: [8], device: cuda}
calls:
  - f(x)
  - f(x)
logs: cudagraphs
expect:
  cudagraph_skips: 1
  log: {contains: [cpu device (cpu), return on_host + 1], absent: [recording]}
