description: sorting, a running sum and a mask
program: |
  import torch

  @torch.compile
  def f(logits):
      ordered = logits.softmax(-1).sort(-1, descending=True).values
      return ordered.masked_fill(ordered.cumsum(-1) - ordered > 0.8, 0.0)
inputs:
  logits: {shape: [3, 10]}
calls:
  - f(logits)
expect:
  kernels: {forward: 3}
