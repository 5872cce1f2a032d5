description: writes through views reach the base and its gradient
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, row):
      y = x * 2
      y[0] = row
      y[1:, ::2] *= 3
      y[2].copy_(row.exp())
      y[:, 1].fill_(0.5)
      y[3, 4:].zero_()
      return y.t_()
inputs:
  x: {shape: [4, 6], grad: true}
  row: {shape: [6], grad: true}
calls:
  - f(x, row)
expect:
  graphs: 1
  autodiff: {fusible: [mul, exp], groups: 1}
