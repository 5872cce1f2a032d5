description: a transformer's feed-forward block, whose time goes to its matrix products
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def block(stream, up, up_bias, down, down_bias, gain, shift):
      wide = F.gelu(F.linear(stream, up, up_bias))
      stream = stream + F.linear(wide, down, down_bias)
      return F.layer_norm(stream, (stream.shape[-1],), gain, shift)

  def infer(*arguments):
      with torch.no_grad():
          return block(*arguments)
params: {TOKENS: 4, WIDTH: 12, HIDDEN: 24}
inputs:
  stream: {shape: [TOKENS, WIDTH], grad: true}
  up: {shape: [HIDDEN, WIDTH], range: [-0.08, 0.08], grad: true}
  up_bias: {shape: [HIDDEN], grad: true}
  down: {shape: [WIDTH, HIDDEN], range: [-0.04, 0.04], grad: true}
  down_bias: {shape: [WIDTH], grad: true}
  gain: {shape: [WIDTH], range: [0.5, 1.5], grad: true}
  shift: {shape: [WIDTH], grad: true}
calls:
  - infer(stream, up, up_bias, down, down_bias, gain, shift)
  - block(stream, up, up_bias, down, down_bias, gain, shift)
expect:
  fused: [[add, layer_norm]]
  kernels: {forward: 4, backward: {max: 4}}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {TOKENS: 384, WIDTH: 384, HIDDEN: 1536}
golden: false
