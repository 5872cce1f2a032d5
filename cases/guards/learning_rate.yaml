description: arithmetic on a rate and a step count stays symbolic through a whole schedule
program: |
  import math
  import torch

  @torch.compile
  def update(p, g, rate, step):
      p.sub_(g, alpha=rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step))
inputs:
  p: {shape: [6]}
  g: {shape: [6]}
calls:
  - "[update(p, g, 0.1 * 0.9**step, step) for step in range(1, 20)]"
logs: recompiles
expect: {graphs: 2, recompiles: 1}
