description: a reduction of no elements gives its identity
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      return x.sum(1), x.prod(1), (x > 0).all(1), (x > 0).any(1)

  results = [result.tolist() for result in f(torch.ones(2, 0))]
  assert results == [[0, 0], [1, 1], [True, True], [False, False]]
golden: false
expect:
  graphs: 1
