description: a stale entry would read a transposed or sliced input in the wrong order
program: |
  import torch

  @torch.compile
  def f(x):
      return x + torch.arange(3)
inputs:
  x: {shape: [3, 3]}
  wide: {shape: [3, 12]}
calls:
  - f(x)
  - f(x.t())
  - f(wide[:, 1:4])
  - {call: "f(wide[:, 2:5])", expect: {recompiles: 0}}
  - {call: "f(wide.reshape(6, 6)[:3, :3])", expect: {recompiles: 0}}
logs: recompiles
expect:
  graphs: 3
  log: {contains: ["tensor 'x' stride mismatch at index 0. expected 3, actual 1", "x.stride(0)"]}
