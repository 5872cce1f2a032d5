description: with dynamic=False every new size recompiles
program: |
  import torch

  @torch.compile(dynamic=False)
  def f(x):
      return x * 2
calls:
  - {call: "[f(torch.ones(n)) for n in [4, 4]]", expect: {graphs: 1}}
  - {call: "[f(torch.ones(n)) for n in [5, 6, 1, 0, 7]]", expect: {graphs: 5}}
expect: {graphs: 6, recompiles: 5}
