description: strides that follow from symbolic sizes are guarded too
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return x.sum(1)
inputs:
  x: {shape: [3, 8]}
calls:
  - f(x)
  - f(x[:, :5])
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["tensor 'x' stride mismatch at index 0. expected 5, actual 8"]}
