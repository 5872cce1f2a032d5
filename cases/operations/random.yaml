description: fused random numbers are those of an eager run, and differ from call to call
program: |
  import torch
  import torch.nn.functional as F

  torch.manual_seed(7)

  @torch.compile(fullgraph=True)
  def f(x):
      noise = torch.rand(4, 6) + torch.randn(4, 6) + torch.rand_like(x) + torch.randn_like(x)
      return F.dropout(x, 0.25) + noise + torch.randint(-3, 3, (4, 6))
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
  - f(x)
expect:
  graphs: 1
  fused: [[rand, randn, rand_like, randn_like, randint, dropout]]
  autodiff: {fusible: [dropout]}
