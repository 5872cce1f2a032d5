description: asking for a type guards the type and not the value
program: |
  import torch

  @torch.compile
  def f(x, option):
      return x + 1 if isinstance(option, str) else x - 1
inputs:
  x: {shape: [4]}
calls:
  - f(x, "a")
  - {call: "f(x, 'b')", expect: {recompiles: 0}}
  - f(x, 3)
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["'option' type mismatch. expected str, actual int"]}
