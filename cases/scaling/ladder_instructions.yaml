description: fusion avoids cycles in a linear number of instructions
source: ladder.py
inputs:
  x: {shape: [4, 6], dtype: float64}
  weight: {shape: [6, 6], dtype: float64}
calls:
  - ladder(x, weight)
requires: [instructions]
scaling: {param: N, sizes: [250, 500, 1000], phase: fuse, max_exponent: 1.2, metric: instructions}
expect:
  graphs: 1
  fused: [[mul, sub, div, add, sigmoid]]
  kernels: {forward: {max: 1001}}
