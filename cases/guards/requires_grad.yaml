description: a stale entry would lose the gradient
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin()
inputs:
  x: {shape: [4], grad: true}
calls:
  - f(x.detach())
  - f(x)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["tensor 'x' requires_grad mismatch. expected False, actual True"]}
