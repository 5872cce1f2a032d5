description: a training step of the block is one graph for every length, with softmax fused
source: ../model.py
inputs:
  short: {shape: [2, 9, 32], grad: true}
  long: {shape: [2, 13, 32], grad: true}
calls:
  - step(short)
  - step(long)
expect:
  graphs: 1
  graph_breaks: 0
  recompiles: 0
  fused: [[mul, add, softmax], [add, layer_norm]]
  fused_backward: [[softmax, mul]]
