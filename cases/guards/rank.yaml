description: a change of rank recompiles, and frees every dimension
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sum(-1) * x.dim()

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - f(wave(4))
  - f(wave(4, 3))
  - {call: "f(wave(5, 6))", expect: {recompiles: 0}}
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["tensor 'x' rank mismatch. expected 1, actual 2"]}
