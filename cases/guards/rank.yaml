description: a change of rank recompiles, and frees every dimension
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sum(-1) * x.dim()
calls:
  - f(torch.rand(4))
  - f(torch.rand(4, 3))
  - {call: "f(torch.rand(5, 6))", expect: {recompiles: 0}}
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["tensor 'x' rank mismatch. expected 1, actual 2"]}
