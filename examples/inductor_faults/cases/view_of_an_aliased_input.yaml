description: a view of a written input is taken from its untransposed base, if another input shares that
program: |
  import torch

  @torch.compile
  def f(x, same):
      x.mul_(1.25)
      return x[:, :, ::2], same.clone()
inputs:
  x: {shape: [2, 2, 2, 2]}
calls:
  - f(x.transpose(0, -1), x.transpose(0, -1))
xfail:
  reason: AOTAutograd in PyTorch 2.16.0; https://github.com/pytorch/pytorch/issues/198095
  failure: [has wrong values, wrong strides]
