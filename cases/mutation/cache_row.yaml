description: a write to one row of an input stores that row alone, and later reads see it
program: |
  import torch

  @torch.compile
  def f(cache, row):
      cache[3] = row.tanh()
      return cache.sum(0)
inputs:
  cache: {shape: [6, 5]}
  row: {shape: [5]}
calls:
  - f(cache, row)
  - f(cache, row)
expect:
  fused: [[tanh, setitem]]
  kernels: {forward: 2}
