description: the first test of a while compiles, and its resume frame is skipped
program: |
  import torch

  @torch.compile
  def f(x):
      while x.sum() < 20:
          x = x * 2
      return x
calls:
  - f(torch.ones(3))
logs: dynamo
expect: {graphs: 1, skipped_frames: [f], graph_breaks: [{line: 5}]}
