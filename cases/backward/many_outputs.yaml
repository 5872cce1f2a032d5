description: what one of many outputs saves does not constrain the backward pass of another
program: |
  import torch

  @torch.compile
  def f(x, scale):
      return [x + i for i in range(64)] + [x * scale]

  x = torch.ones(2, requires_grad=True)
  scale = torch.ones(2)
  outputs = f(x, scale)
  scale += 1
  outputs[0].sum().backward()
  outputs[0].sum().backward()
  print(x.grad.tolist())
expect:
  graphs: 1
