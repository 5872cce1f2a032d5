description: a stale entry would read an input from before the write to its neighbour
program: |
  import torch

  @torch.compile
  def f(a, b):
      before = b * 2
      a.add_(100)
      return b * 2 - before
inputs:
  pool: {shape: [8]}
calls:
  - f(pool[:4], pool[4:])
  - f(pool[:4], pool[2:6])
logs: recompiles,graph_breaks
expect:
  graph_breaks: [{line: 6}]
  log: {contains: ["tensor 'a' is written to, and now overlaps 'b'", "shares memory"]}
