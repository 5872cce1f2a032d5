description: a residual connection and a layer norm, whose backward reduces along rows and columns
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def add_and_norm(stream, update, gain, shift):
      stream = stream + update
      return F.layer_norm(stream, (stream.shape[-1],), gain, shift)

  def infer(*arguments):
      with torch.no_grad():
          return add_and_norm(*arguments)
params: {TOKENS: 4, WIDTH: 40}
inputs:
  stream: {shape: [TOKENS, WIDTH], grad: true}
  update: {shape: [TOKENS, WIDTH], grad: true}
  gain: {shape: [WIDTH], range: [0.5, 1.5], grad: true}
  shift: {shape: [WIDTH], grad: true}
calls:
  - infer(stream, update, gain, shift)
  - add_and_norm(stream, update, gain, shift)
expect:
  fused: [[add, layer_norm]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 5120, WIDTH: 768}
golden: false
