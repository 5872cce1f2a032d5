description: an approximation, an optional dtype, a flag and a shape all fuse as constants
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, approximate, dtype, training, shape):
      y = F.dropout(F.gelu(x, approximate=approximate), 0.5, training)
      return torch.softmax(F.layer_norm(y, shape), -1, dtype=dtype)
inputs:
  x: {shape: [3, 8], grad: true}
calls:
  - f(x, "none", None, False, [8])
  - f(x, "tanh", None, False, [8])
  - f(x, "tanh", torch.float64, False, [8])
  - f(x, "tanh", torch.float64, True, [8])
  - {call: "f(x, 'none', None, False, [8])", expect: {recompiles: 0}}
expect:
  graphs: 4
  fused: [[gelu, layer_norm, softmax]]
