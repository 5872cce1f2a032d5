description: a step of AdamW, which updates three tensors in place and is bound by memory alone
program: |
  import torch

  @torch.compile(fullgraph=True)
  def step(weight, gradient, mean, power):
      mean.lerp_(gradient, 0.1)
      power.lerp_(gradient.square(), 0.01)
      weight.mul_(0.9999)
      weight.sub_(3e-4 * mean / (power.sqrt() + 1e-8))
params: {ROWS: 4, COLUMNS: 40}
inputs:
  weight: {shape: [ROWS, COLUMNS]}
  gradient: {shape: [ROWS, COLUMNS]}
  mean: {shape: [ROWS, COLUMNS]}
  power: {shape: [ROWS, COLUMNS], range: [0.1, 2]}
calls:
  - step(weight, gradient, mean, power)
expect:
  fused: [[lerp, sqrt, div, sub]]
  kernels: {forward: 1}
bench:
  max_slowdown: 10%
  params: {ROWS: 4096, COLUMNS: 1024}
golden: false
