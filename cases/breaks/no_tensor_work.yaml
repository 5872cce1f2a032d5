description: a stretch with no tensor work gives no graph, and so no recompile
program: |
  import torch

  @torch.compile
  def f(x, label):
      print(label + ":")
      return x
inputs:
  x: {shape: [3]}
calls:
  - "[f(x, 'label' * n) for n in range(12)][0]"
expect: {graphs: 0, recompiles: 0, graph_breaks: 1}
