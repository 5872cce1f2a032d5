description: a float in a list is guarded, and becomes symbolic
program: |
  import torch

  @torch.compile
  def f(x, gains):
      return x * gains[1]
inputs:
  x: {shape: [4]}
calls:
  - f(x, [0.0, 1.5])
  - {call: "f(x, ['unread', 1.5])", expect: {recompiles: 0}}
  - f(x, [0.0, 2.5])
  - {call: "f(x, [0.0, 3.5])", expect: {recompiles: 0}}
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["gains[1] == 1.5 failed"]}
