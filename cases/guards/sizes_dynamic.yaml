description: with dynamic=True only the sizes 1 and 0 recompile
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      return x * 2
calls:
  - {call: f(torch.ones(4)), expect: {graphs: 1}}
  - {call: "[f(torch.ones(n)) for n in [4, 5, 6]]", expect: {graphs: 0}}
  - {call: f(torch.ones(1)), expect: {graphs: 1}}
  - {call: f(torch.ones(0)), expect: {graphs: 1}}
  - {call: f(torch.ones(7)), expect: {graphs: 0}}
logs: recompiles
expect: {graphs: 3, recompiles: 2}
