description: under fullgraph, item, tolist, equal and allclose give numbers with the types of Python
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x, i):
      scale = x.amax().item() / 3
      count = sum(i.tolist()) + torch.equal(x, x) + torch.allclose(x, x + 1)
      return x.clamp(max=scale).half() * scale, i * count, torch.tensor([scale, count / 2])
inputs:
  x: {shape: [4, 6]}
  i: {shape: [3], dtype: int32, range: [0, 5]}
calls:
  - f(x, i)
expect:
  graphs: 1
