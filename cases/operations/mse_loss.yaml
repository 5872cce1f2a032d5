description: the loss fuses with what feeds it
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, target):
      return F.mse_loss(x.tanh(), target)
inputs:
  x: {shape: [4, 6], grad: true}
  target: {shape: [4, 6], grad: true}
calls:
  - f(x, target)
expect:
  autodiff: {fusible: [tanh, mse_loss], groups: 1}
  fused: [[tanh, mse_loss]]
  kernels: {forward: 1, backward: 1}
