description: a dozen pointwise operations on 64 numbers, so that only the cost of a call is left
program: |
  import torch

  @torch.compile(fullgraph=True)
  def relax(state, drive):
      blend = torch.sigmoid(2 * drive - state)
      target = torch.tanh(drive + 0.3 * state)
      return (blend * target + (1 - blend) * state.relu()).exp()

  def infer(*arguments):
      with torch.no_grad():
          return relax(*arguments)
inputs:
  state: {shape: [64], grad: true}
  drive: {shape: [64], grad: true}
calls:
  - infer(state, drive)
  - relax(state, drive)
expect:
  fused: [[sigmoid, tanh, relu, exp]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
golden: false
