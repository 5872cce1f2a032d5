description: every phase does linear work on many reductions of one input
source: reductions.py
inputs:
  x: {shape: [12, 20]}
calls:
  - reductions(x)
scaling: {param: N, sizes: [250, 500, 1000, 2000, 4000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[add, relu, sum]]
  kernels: {forward: {max: 125}}
