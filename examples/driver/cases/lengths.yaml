description: a product and a sum share a loop, which is traced again for a new length
program: |
  @jit
  def f(x):
      return x * x + x
inputs:
  short: {shape: [4]}
  long: {shape: [9]}
calls:
  - f(short)
  - f(short)
  - f(long)
expect:
  graphs: 2
  recompiles: 1
  fused: [[mul, add]]
