description: the sum that undoes a broadcast fuses, vanishes without one, and returns with a logged miss
program: |
  import torch

  @torch.compile
  def f(x, b):
      return torch.sigmoid(x + b) * x
inputs:
  x: {shape: [4, 8], grad: true}
  row: {shape: [8], grad: true}
  tall: {shape: [6, 8], grad: true}
  full: {shape: [6, 8], grad: true}
  column: {shape: [6, 1], grad: true}
calls:
  - f(x, row)
  - f(tall, full)
  - f(tall, column)
logs: recompiles
expect:
  graphs: 3
  fused_backward: [[add, sigmoid, mul]]
  kernels: {forward: 3, backward: 3}
  log: {contains: ["[0/2]", "b.size(1) >= 2 failed"]}
