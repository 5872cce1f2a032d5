description: a float stays symbolic as the slope of leaky_relu
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(x, slope):
      return F.leaky_relu(x, slope)
inputs:
  x: {shape: [9], grad: true}
calls:
  - "[f(x, slope) for slope in [0.1, 0.2, 0.3, -1.5, 0.0]]"
expect: {graphs: 2}
drivers:
  torch: {xfail: PyTorch recompiles for every slope}
