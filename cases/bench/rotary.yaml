description: a rotary position embedding, which swaps the halves of each row with a concatenation
program: |
  import torch

  @torch.compile(fullgraph=True)
  def rotate(query, cosine, sine):
      first, second = query.chunk(2, dim=-1)
      turned = torch.cat((-second, first), dim=-1)
      return query * cosine + turned * sine

  def infer(*arguments):
      with torch.no_grad():
          return rotate(*arguments)
params: {HEADS: 2, TOKENS: 4, WIDTH: 20}
inputs:
  query: {shape: [HEADS, TOKENS, WIDTH], grad: true}
  cosine: {shape: [TOKENS, WIDTH], range: [-1, 1]}
  sine: {shape: [TOKENS, WIDTH], range: [-1, 1]}
calls:
  - infer(query, cosine, sine)
  - rotate(query, cosine, sine)
expect:
  fused: [[neg, cat, mul, add]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {HEADS: 32, TOKENS: 1024, WIDTH: 128}
golden: false
