description: FUSEC_DISABLE leaves an operation to the tape, and the gradients stay right
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sin().softmax(-1) * 2
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 5], grad: true}
calls:
  - f(x)
env: {FUSEC_DISABLE: "autodiff:softmax"}
expect:
  autodiff: {fusible: [sin, mul], absent: [softmax], groups: 2}
