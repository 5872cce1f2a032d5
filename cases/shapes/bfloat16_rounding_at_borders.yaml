description: bfloat16 is rounded before it leaves in a wider type, or for an operation on the tape
program: |
  import torch

  one = torch.ones(40, dtype=torch.bfloat16, requires_grad=True)
  small = one.detach() / 512              # one + small rounds back to one

  def last(f):
      return torch.compile(f)(one, small)[-1].item()

  assert last(lambda a, b: (a + b - a).cumsum(0)) == 0
  assert last(lambda a, b: torch.zeros(40).copy_(a + b)) == 1
  assert last(lambda a, b: torch.cat([torch.zeros(2), a + b])) == 1
  assert torch.compile(lambda a, b: (a[0] + b[0]).item(), fullgraph=True)(one, small) == 1
golden: false
expect:
  graphs: 4
