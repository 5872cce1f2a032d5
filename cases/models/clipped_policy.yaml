description: the clipped objective of a policy gradient
program: |
  import torch

  @torch.compile
  def f(new, old, advantage):
      ratio = (new - old).exp()
      return torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
inputs:
  new: {shape: [21], grad: true}
  old: {shape: [21]}
  advantage: {shape: [21]}
calls:
  - f(new, old, advantage)
expect:
  kernels: {forward: 1, backward: 1}
