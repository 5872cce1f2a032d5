description: many parts of one buffer are updated in place, until two of them overlap
program: |
  import torch

  @torch.compile
  def step(parts):
      for part in parts:
          part.mul_(2).add_(1)

  flat = torch.arange(40.0)
  step([flat[2 * i:2 * i + 2] for i in range(20)])
  step([flat[2 * i:2 * i + 2] for i in range(19)] + [flat[3:5]])
  print(flat.tolist())
expect:
  recompiles: 1
  skipped_frames: [step]
