description: a stale entry would leave out the bias
program: |
  import torch

  @torch.compile
  def f(x, bias=None):
      return x * 2 if bias is None else x * 2 + bias
inputs:
  x: {shape: [4]}
calls:
  - f(x)
  - f(x, x + 1)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["bias is None failed. actual a Tensor"]}
