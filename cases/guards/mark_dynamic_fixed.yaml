description: it is an error to force the size of a marked dimension
program: |
  import torch

  @torch.compile
  def f(x):
      return x + torch.ones(4)

  x = torch.ones(4)
  torch._dynamo.mark_dynamic(x, 0)
  f(x)
expect:
  error: x.size(0) was marked dynamic, but the code fixes it to 4
