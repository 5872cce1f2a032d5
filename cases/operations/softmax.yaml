description: softmax and log_softmax are one kernel each way, also in half types
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x):
      return x.softmax(-1), F.log_softmax(x, -1)
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
matrix: {dtype: [float32, bfloat16]}
expect:
  autodiff: {fusible: [softmax, log_softmax], groups: 1}
  fused: [[softmax, log_softmax]]
  kernels: {forward: 1, backward: 1}
