description: a distance bias made of index ranges fuses into softmax
program: |
  import torch

  @torch.compile
  def f(scores, slopes):
      position = torch.arange(scores.shape[-1])
      distance = (position[:, None] - position).abs()
      return (scores - slopes[:, None, None] * distance).softmax(-1)
inputs:
  scores: {shape: [3, 6, 6], grad: true}
  slopes: {shape: [3]}
calls:
  - f(scores, slopes)
expect:
  kernels: {forward: 1, backward: 1}
