description: an embedding is differentiated, and fused
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile
  def f(ids, table):
      return F.embedding(ids, table).tanh()
matrix: {device: [cpu, cuda]}
inputs:
  ids: {shape: [5], dtype: int64, values: [3, 0, 3, 1, 6]}
  table: {shape: [7, 4], grad: true}
calls:
  - f(ids, table)
expect:
  autodiff: {fusible: [embedding, tanh], groups: 1}
