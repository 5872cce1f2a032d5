description: tracing many mutated inputs runs a linear number of instructions
source: optimizer.py
inputs:
  rate: {shape: [], fill: 0.05}
calls:
  - descend(rate)
requires: [instructions]
scaling: {param: N, sizes: [125, 250, 500], phase: trace, max_exponent: 1.2, metric: instructions}
expect:
  graphs: 1
  fused: [[mul, sub, add]]
  kernels: {forward: {max: 30}}
