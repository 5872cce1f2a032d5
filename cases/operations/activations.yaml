description: activations are one kernel each way, in single and double precision
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x):
      return [F.relu(x), F.leaky_relu(x, 0.2), F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x),
              F.softplus(x), F.elu(x), F.hardtanh(x), F.hardswish(x), F.mish(x)]
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
matrix: {dtype: [float32, float64]}
expect:
  autodiff: {fusible: [relu, leaky_relu, gelu, silu, softplus, elu, hardtanh, hardswish, mish], groups: 1}
  fused: [[relu, leaky_relu, gelu, silu, softplus, elu, hardtanh, hardswish, mish]]
  kernels: {forward: 1, backward: 1}
