description: a branch on a symbolic size is a range guard, and a miss names the bound that failed
program: |
  import torch

  @torch.compile(dynamic=True)
  def f(x):
      if x.shape[0] > 8:
          return x + 1
      return x - 1
calls:
  - f(torch.ones(4))
  - {call: f(torch.ones(8)), expect: {recompiles: 0}}
  - f(torch.ones(9))
  - {call: f(torch.ones(30)), expect: {recompiles: 0}}
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["x.size(0) <= 8 failed", "actual 9", "if x.shape[0] > 8:"], absent: [">= 2"]}
