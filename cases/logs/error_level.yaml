description: at ERROR a component's warnings are silent too
program: |
  import torch

  @torch.compile(dynamic=False)
  def f(x):
      return x * 2
calls:
  - "[f(torch.ones(n)) for n in range(2, 11)]"
logs: -dynamo
golden: false
expect:
  recompile_limit: true
  log: {absent: ["recompile limit"]}
