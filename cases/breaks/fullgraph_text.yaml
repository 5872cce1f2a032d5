description: under fullgraph, an f-string of an item or a 0-d tensor is filled in after the graph
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      total = x.sum()
      text = f"{total:.2f} {[(x > 0).sum().item()]} {x.max() > 1}"
      return total.add_(1), text

  print(f(torch.tensor([1.5, -0.25]))[1])
  print(f(torch.tensor([0.5, 0.125]))[1])
expect: {graphs: 1, graph_breaks: 0}
