description: the program may overwrite what only a compiled backward needs
program: |
  import torch

  @torch.compile
  def f(x, buffer):
      return (x + buffer).sin()
inputs:
  x: {shape: [7], grad: true}
  buffer: {shape: [7]}
calls:
  - (f(x, buffer), buffer.add_(5))[0]
expect:
  graphs: 1
