description: each step of an unrolled recurrence is a product and a kernel
program: |
  import torch

  @torch.compile
  def f(sequence, state, weight):
      for x in sequence.unbind(0):
          state = torch.tanh(state @ weight + x)
      return state
inputs:
  sequence: {shape: [3, 2, 6], grad: true}
  state: {shape: [2, 6]}
  weight: {shape: [6, 6], grad: true}
calls:
  - f(sequence, state, weight)
expect:
  kernels: {forward: 3}
