description: the gates of an LSTM cell, which reads four slices of each row and returns two tensors
program: |
  import torch

  @torch.compile(fullgraph=True)
  def cell(projected, recurrent, bias, memory):
      gates = projected + recurrent + bias
      admit, keep, candidate, emit = gates.chunk(4, dim=-1)
      memory = keep.sigmoid() * memory + admit.sigmoid() * candidate.tanh()
      return emit.sigmoid() * memory.tanh(), memory

  def infer(*arguments):
      with torch.no_grad():
          return cell(*arguments)
params: {BATCH: 4, WIDTH: 10, GATES: 40}
inputs:
  projected: {shape: [BATCH, GATES], grad: true}
  recurrent: {shape: [BATCH, GATES], grad: true}
  bias: {shape: [GATES], grad: true}
  memory: {shape: [BATCH, WIDTH], grad: true}
calls:
  - infer(projected, recurrent, bias, memory)
  - cell(projected, recurrent, bias, memory)
expect:
  fused: [[add, sigmoid, tanh, mul]]
  kernels: {forward: 2, backward: 1}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {BATCH: 512, WIDTH: 1024, GATES: 4096}
golden: false
