description: a guard in a resume frame names a pending operand by its source text
program: |
  import torch

  @torch.compile
  def f(x):
      return x * x.sum().item()
calls:
  - "[f(torch.full((3,), n)) for n in [1.0, 2.0, 3.0, 4.0]]"
logs: recompiles
expect:
  graphs: 3
  log: {contains: ["x.sum().item() == 3.0 failed. expected 3.0, actual 6.0"]}
