description: every phase does linear work on a chain of diamonds
source: diamond.py
inputs:
  x: {shape: [48], dtype: float64}
calls:
  - diamond(x)
scaling: {param: N, sizes: [250, 500, 1000, 2000, 4000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[cos, mul, sub]]
  kernels: {forward: {max: 125}}
