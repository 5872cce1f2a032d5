description: the gate of a SwiGLU feed-forward layer, which reads two tensors and writes one
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def gated(gate, value):
      return value * F.silu(gate)

  def infer(*arguments):
      with torch.no_grad():
          return gated(*arguments)
params: {TOKENS: 4, WIDTH: 40}
inputs:
  gate: {shape: [TOKENS, WIDTH], grad: true}
  value: {shape: [TOKENS, WIDTH], grad: true}
calls:
  - infer(gate, value)
  - gated(gate, value)
expect:
  fused: [[silu, mul]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 512, WIDTH: 5504}
golden: false
