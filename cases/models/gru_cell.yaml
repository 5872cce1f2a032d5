description: a GRU cell's gates are one kernel each way
program: |
  import torch

  @torch.compile
  def f(from_input, from_hidden, state):
      xr, xz, xn = from_input.chunk(3, 1)
      hr, hz, hn = from_hidden.chunk(3, 1)
      new = torch.tanh(xn + torch.sigmoid(xr + hr) * hn)
      return torch.lerp(new, state, torch.sigmoid(xz + hz))
inputs:
  from_input: {shape: [4, 15], grad: true}
  from_hidden: {shape: [4, 15], grad: true}
  state: {shape: [4, 5], grad: true}
calls:
  - f(from_input, from_hidden, state)
expect:
  kernels: {forward: 1, backward: 1}
