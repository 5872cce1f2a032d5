description: a bias and an exact GELU, whose cost is the arithmetic of erf
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def activate(hidden, bias):
      return F.gelu(hidden + bias)

  def infer(*arguments):
      with torch.no_grad():
          return activate(*arguments)
params: {TOKENS: 4, WIDTH: 40}
inputs:
  hidden: {shape: [TOKENS, WIDTH], grad: true}
  bias: {shape: [WIDTH], grad: true}
calls:
  - infer(hidden, bias)
  - activate(hidden, bias)
expect:
  fused: [[add, gelu]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 1024, WIDTH: 4096}
golden: false
