description: a running mean is computed by the kernel that normalises, and stored after it
program: |
  import torch

  @torch.compile
  def f(x, running):
      mean = x.mean(0)
      running.lerp_(mean, 0.1)
      return x - mean
inputs:
  x: {shape: [9, 6]}
  running: {shape: [6]}
calls:
  - f(x, running)
expect:
  kernels: {forward: 2}
  fused: [[mean, lerp, sub]]
