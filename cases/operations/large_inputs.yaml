description: functions built on exp give finite, right values where exp itself would overflow
program: |
  import math
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x):
      column = x.view(1, 2, 1)
      return [x.softmax(0), x.log_softmax(0), x.logsumexp(0),
              F.cross_entropy(x[None], torch.tensor([1])),
              F.scaled_dot_product_attention(torch.ones(1, 1, 1), column, column).flatten(),
              (-x).sigmoid(), x.tanh(), F.softplus(x), F.silu(-x)]

  half = math.log(0.5)
  for size in (1000.0, -1000.0):
      rises = 1.0 if size > 0 else 0.0
      wanted = [0.5, half, size - half, -half, size,
                1 - rises, 2 * rises - 1, size * rises, -size * (1 - rises)]
      for got, value in zip(f(torch.full((2,), size)), wanted):
          torch.testing.assert_close(got, torch.full_like(got, value), rtol=1e-4, atol=1e-4)
golden: false
expect:
  graphs: 1
