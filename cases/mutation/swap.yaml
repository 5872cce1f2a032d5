description: each input gets the other's old value
program: |
  import torch

  @torch.compile
  def f(a, b):
      old = a.clone()
      a.copy_(b)
      b.copy_(old)
inputs:
  a: {shape: [19]}
  b: {shape: [19]}
calls:
  - f(a, b)
expect:
  graphs: 1
