description: an int global is guarded, and becomes symbolic when it changes
program: |
  import torch

  steps = 0

  @torch.compile
  def f(x):
      return x + steps

  def advance(x):
      global steps
      steps += 1
      return f(x)
inputs:
  x: {shape: [4]}
calls:
  - "[advance(x) for _ in range(12)]"
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["steps == 1 failed. expected 1, actual 2"]}
drivers:
  torch: {xfail: PyTorch recompiles for every value of an int global}
