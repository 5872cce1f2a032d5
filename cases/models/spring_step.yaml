description: positions are overwritten only after every particle has read them all
program: |
  import torch

  @torch.compile
  def f(position, velocity):
      pull = (position[None] - position[:, None]).mean(1)
      velocity.add_(pull, alpha=0.1)
      position.add_(velocity, alpha=0.1)
inputs:
  position: {shape: [6, 3]}
  velocity: {shape: [6, 3]}
calls:
  - f(position, velocity)
expect:
  kernels: {forward: 3}
