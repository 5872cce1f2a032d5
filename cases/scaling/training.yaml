description: every phase does linear work on a deep network and its backward pass
source: training.py
inputs:
  x: {shape: [4, 6], dtype: float64}
  weight: {shape: [6, 6], dtype: float64}
calls:
  - gradients(x, weight)
scaling: {param: N, sizes: [50, 100, 200, 400, 800], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[sigmoid, div, add, mean, sub]]
  kernels: {forward: {max: 801}, backward: {max: 1600}}
