description: a stale entry from under no_grad would lose the gradient
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin()

  def quietly(x):
      with torch.no_grad():
          return f(x)
inputs:
  x: {shape: [4], grad: true}
calls:
  - quietly(x)
  - f(x)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["grad_mode changed. expected False, actual True"]}
