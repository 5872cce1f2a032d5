description: a stale entry would read doubles as floats
program: |
  import torch

  @torch.compile
  def f(x):
      return x / 3
inputs:
  single: {shape: [4]}
  double: {shape: [4], dtype: float64}
calls:
  - f(single)
  - f(double)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["tensor 'x' dtype mismatch. expected float32, actual float64"]}
