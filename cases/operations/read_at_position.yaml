description: x[i] with a 0-d tensor stays in the graph while nothing can tell it from a view
program: |
  import torch

  @torch.compile
  def f(x, scores):
      best = scores.argmax()
      scaled = x[best] * 2
      x.add_(1)
      return scaled, x.exp()[best]
inputs:
  x: {shape: [4, 3]}
  scores: {shape: [4]}
calls:
  - f(x, scores)
  - f(x, -scores)
expect: {graphs: 1, graph_breaks: 0}
