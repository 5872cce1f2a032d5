description: fusion runs a linear number of instructions on fan-out, in loops that count no work too
source: fan_out.py
inputs:
  x: {shape: [48], dtype: float64}
calls:
  - fan_out(x)
requires: [instructions]
scaling: {param: N, sizes: [500, 1000, 2000], phase: fuse, max_exponent: 1.2, metric: instructions}
expect:
  graphs: 1
  fused: [[mul, cos]]
  kernels: {forward: {max: 45}}
