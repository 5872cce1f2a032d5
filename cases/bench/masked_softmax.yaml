description: attention weights, under a causal mask that is broadcast over the heads
program: |
  import math
  import torch

  @torch.compile(fullgraph=True)
  def attend(scores):
      position = torch.arange(scores.shape[-1], device=scores.device)
      future = position[None, :] > position[:, None]
      scaled = scores / math.sqrt(96)
      return scaled.masked_fill(future, -math.inf).softmax(-1)

  def infer(*arguments):
      with torch.no_grad():
          return attend(*arguments)
params: {HEADS: 2, TOKENS: 12}
inputs:
  scores: {shape: [HEADS, TOKENS, TOKENS], grad: true}
calls:
  - infer(scores)
  - attend(scores)
expect:
  fused: [[div, masked_fill, softmax]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {HEADS: 16, TOKENS: 512}
golden: false
