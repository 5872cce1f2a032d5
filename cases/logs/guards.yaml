description: the guards artifact lists what was read, and nothing else
program: |
  import torch

  SCALE = 2

  @torch.compile
  def f(x, options, unused):
      if x.shape[0] > 3 and options["clip"] is not None:
          x = x.clamp(max=options["clip"])
      return x * SCALE
calls:
  - "f(torch.ones(4, 2), {'clip': 0.5, 'other': 1}, 'text')"
  - "f(torch.ones(5, 2), {'clip': 0.25, 'other': 1}, 'text')"
logs: guards
expect:
  log:
    contains: ["options['clip'] == 0.5", "SCALE == 2", "x.size(0) > 3"]
    absent: [unused, other]
