description: no operation fixes a symbolic size
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True, dynamic=True)
  def f(x, classes):
      rows, columns = x.shape
      y = F.layer_norm(x, (columns,)).softmax(1).triu(1) + torch.linspace(0, 1, columns)
      y = torch.cat([y, y[:, 1:]], 1).reshape(rows, -1) @ torch.ones(2 * columns - 1, columns)
      return F.cross_entropy(y + x, classes), x.var(0), x.argmax(), x.cumsum(1)[classes], x.sort().values
inputs:
  x: {shape: [4, 6], grad: true}
  classes: {values: [3, 0, 1, 2], dtype: int64}
  larger: {shape: [5, 9], grad: true}
  more: {values: [4, 0, 1, 2, 2], dtype: int64}
calls:
  - f(x, classes)
  - f(larger, more)
expect:
  graphs: 1
