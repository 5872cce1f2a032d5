description: a stale entry would take the old branch; an equal string hits
program: |
  import torch

  @torch.compile
  def f(x, kind):
      return x.sin() if kind == "sin" else x.cos()
inputs:
  x: {shape: [4]}
calls:
  - f(x, "sin")
  - {call: "f(x, 's' + 'in')", expect: {recompiles: 0}}
  - f(x, "cos")
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["kind == 'sin' failed. expected 'sin', actual 'cos'"]}
