description: every phase does linear work on a ladder of matrix products
source: ladder.py
inputs:
  x: {shape: [4, 6], dtype: float64}
  weight: {shape: [6, 6], dtype: float64}
calls:
  - ladder(x, weight)
scaling: {param: N, sizes: [125, 250, 500, 1000, 2000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[mul, sub, div, add, sigmoid]]
  kernels: {forward: {max: 2001}} # one between each two products
