description: torch.compile takes an operation as well as a function
program: |
  import torch

  compiled = torch.compile(torch.tanh)
inputs:
  x: {shape: [4], grad: true}
calls:
  - compiled(x)
  - compiled(x)
expect: {graphs: 1}
