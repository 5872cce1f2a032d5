description: the whole compile, guards included, runs a linear number of instructions
source: optimizer.py
inputs:
  rate: {shape: [], fill: 0.05}
calls:
  - descend(rate)
requires: [instructions]
scaling: {param: N, sizes: [250, 500, 1000], phase: compile, max_exponent: 1.2, metric: instructions}
expect:
  graphs: 1
  fused: [[mul, sub, add]]
  kernels: {forward: {max: 45}}
