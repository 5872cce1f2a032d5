description: lookups by index fuse with what uses them
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, i):
      rows = F.embedding(i, x) + x.index_select(0, i) + x[i - 4]
      return rows.gather(1, i[:, None])
inputs:
  x: {shape: [4, 6], grad: true}
  i: {values: [3, 0, 3], dtype: int64}
calls:
  - f(x, i)
expect:
  autodiff: {fusible: [embedding, index_select, gather], groups: 1}
  fused: [[embedding, index_select, getitem, add]]
