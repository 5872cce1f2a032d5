description: under fullgraph the ninth miss is an error
program: |
  import torch

  @torch.compile(dynamic=False, fullgraph=True)
  def f(x):
      return x * 2

  for n in range(2, 11):
      f(torch.ones(n))
expect:
  graphs: 8
  recompile_limit: true
  error: hit the recompile limit (8), which fullgraph=True makes an error
