description: a running sum between two kernels
program: |
  import torch

  @torch.compile
  def f(rewards):
      discount = 0.9 ** torch.arange(rewards.shape[1])
      return (rewards * discount).cumsum(1) / discount
inputs:
  rewards: {shape: [3, 8]}
calls:
  - f(rewards)
expect:
  kernels: {forward: {max: 2}}
