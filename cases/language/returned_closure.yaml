description: a closure and an iterator made in compiled code work after it returns
program: |
  import torch

  @torch.compile(fullgraph=True)
  def make(x, rows):
      shift = x * 2
      return (lambda y: y + shift), enumerate(rows)

  def use(x):
      add, numbered = make(x, [x, -x])
      return [add(row) * i for i, row in numbered]
inputs:
  x: {shape: [4], grad: true}
calls:
  - use(x)
  - use(x * 3)
expect: {graphs: 1}
