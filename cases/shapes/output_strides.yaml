description: outputs have the strides that eager ones have
program: |
  import torch

  @torch.compile
  def f(x):
      return x.t() * 2, x.t().contiguous(), x.t().sum(0, keepdim=True), torch.cat([x, x]).t().exp()

  print([t.stride() for t in f(torch.ones(3, 4))])
expect:
  graphs: 1
