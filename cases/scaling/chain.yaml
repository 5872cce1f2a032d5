description: every phase does linear work on a long chain
source: chain.py
inputs:
  x: {shape: [48], dtype: float64}
calls:
  - chain(x)
scaling: {param: N, sizes: [250, 500, 1000, 2000, 4000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[tanh, mul, add]]
  kernels: {forward: {max: 125}}
