description: bfloat16 stays in float32 on the way to an output, but not before a decision or a sum
program: |
  import torch

  one = torch.ones(40, dtype=torch.bfloat16)
  small = one / 512                       # one + small rounds back to one

  def first(f):
      return torch.compile(f)(one, small).flatten()[0].item()

  assert first(lambda a, b: a * b / b) == 1
  assert first(lambda a, b: (a + b - a) > 0) is False
  assert first(lambda a, b: (a + b - a).sum()) == 0
  assert first(lambda a, b: (a + b - a).floor() + (a + b - a)) == 0
  assert first(lambda a, b: (a + b).float() - 1) == 0
  assert first(lambda a, b: (a.float() + b).bfloat16() - a) == 0

  def compensated(total, term):
      new = total + term
      return new, term - (new - total)

  assert torch.compile(compensated)(one, small)[1][0] == small[0]
dump: ">decompose"
golden: false
expect:
  graphs: 7
  log:
    contains: ["(mul) may stay in float32"]
