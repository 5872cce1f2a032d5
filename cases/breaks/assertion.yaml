description: an assert on a tensor is checked after the graph, with no break
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      for step in range(2):
          x = x - 1
          assert x.min() > 0, f"step {step} is not positive"
      return x.log()
calls:
  - f(torch.full((3,), 5.0))
  - f(torch.full((3,), 1.5))
expect:
  graphs: 1
  error: step 1 is not positive
