description: the ninth miss warns once; old entries still serve, and misses run eagerly
program: |
  import torch

  @torch.compile(dynamic=False)
  def f(x):
      return x * 2
calls:
  - {call: "[f(torch.ones(n)) for n in range(2, 10)]", expect: {graphs: 8}}
  - f(torch.ones(10))
  - {call: "[f(torch.ones(n)) for n in [11, 2, 12]]", expect: {graphs: 0, recompiles: 0}}
expect:
  graphs: 8
  recompiles: 8
  recompile_limit: true
  log: {contains: ["function f", "recompile limit (8)", "last reason: 0/7", "expected 9, actual 10"]}
