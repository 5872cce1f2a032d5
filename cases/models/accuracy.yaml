description: argmax, a comparison and a count
program: |
  import torch

  @torch.compile
  def f(logits, labels):
      return (logits.argmax(1) == labels).float().sum()
inputs:
  logits: {shape: [12, 5]}
  labels: {shape: [12], dtype: int64, range: [0, 5]}
calls:
  - f(logits, labels)
expect:
  kernels: {forward: 1}
