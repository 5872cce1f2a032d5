description: an RMS norm spelt out, so that its reduction has to be found among pointwise operations
program: |
  import torch

  @torch.compile(fullgraph=True)
  def normalize(hidden, gain):
      power = hidden.square().mean(-1, keepdim=True)
      return gain * (hidden * (power + 1e-5).rsqrt())

  def infer(*arguments):
      with torch.no_grad():
          return normalize(*arguments)
params: {TOKENS: 4, WIDTH: 40}
inputs:
  hidden: {shape: [TOKENS, WIDTH], grad: true}
  gain: {shape: [WIDTH], range: [0.5, 1.5], grad: true}
calls:
  - infer(hidden, gain)
  - normalize(hidden, gain)
expect:
  fused: [[square, mean, add, rsqrt, mul]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 1024, WIDTH: 4096}
golden: false
