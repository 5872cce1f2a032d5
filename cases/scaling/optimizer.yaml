description: every phase does linear work on many updates in place
source: optimizer.py
inputs:
  rate: {shape: [], fill: 0.05}
calls:
  - descend(rate)
scaling: {param: N, sizes: [125, 250, 500, 1000, 2000], max_exponent: 1.2, metric: work}
expect:
  graphs: 1
  fused: [[mul, sub, add]]
  kernels: {forward: {max: 90}}
