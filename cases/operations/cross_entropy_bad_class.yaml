description: a class that does not exist is an error in a fused kernel too
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, classes):
      return F.cross_entropy(x, classes)
inputs:
  x: {shape: [4, 6]}
  classes: {values: [5, 6, 0, 3], dtype: int64}
calls:
  - f(x, classes)
expect:
  error: out of
