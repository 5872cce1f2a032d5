description: every phase does linear work on many readers of one value
source: fan_out.py
inputs:
  x: {shape: [48], dtype: float64}
calls:
  - fan_out(x)
scaling: {param: N, sizes: [250, 500, 1000, 2000, 4000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[mul, cos]]
  kernels: {forward: {max: 90}}
