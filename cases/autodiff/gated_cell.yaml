description: the gradients of chunks are stored side by side by one kernel
program: |
  import torch

  @torch.compile
  def f(gates, bias, state):
      keep, update, out = (gates + bias).chunk(3, 1)
      state = torch.sigmoid(keep) * state + torch.tanh(update)
      return torch.sigmoid(out) * state, state
matrix: {device: [cpu, cuda]}
inputs:
  gates: {shape: [5, 18], grad: true}
  bias: {shape: [18], grad: true}
  state: {shape: [5, 6], grad: true}
calls:
  - f(gates, bias, state)
expect:
  autodiff: {fusible: [add, chunk, sigmoid, tanh, mul]}
  kernels: {forward: 1, backward: 1}
