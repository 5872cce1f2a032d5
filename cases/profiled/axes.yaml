description: axes and keepdim are guarded constants, and each miss names the value that changed
program: |
  import torch

  @torch.compile
  def f(x, d, k):
      return x.sum(d, keepdim=k)
inputs:
  x: {shape: [4, 5, 6], grad: true}
calls:
  - {call: "f(x, [0], False)", expect: {graphs: 1}}
  - {call: "f(x, [0], False)", expect: {graphs: 0}}
  - {call: "f(x, [1], False)", expect: {graphs: 1}}
  - {call: "f(x, [1], True)", expect: {graphs: 1}}
  - {call: "f(x, [0, 1], True)", expect: {graphs: 1}}
logs: recompiles
expect:
  graphs: 4
  log: {contains: ["0/0: d[0] == 0 failed", "0/1: k == False failed", "0/2: len(d) == 1 failed"]}
