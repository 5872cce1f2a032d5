description: entries are tried, and their misses listed, most recently used first
program: |
  import torch

  @torch.compile
  def f(x, mode):
      return x + len(mode)
inputs:
  x: {shape: [4]}
calls:
  - "[f(x, mode) for mode in ['a', 'bb', 'ccc', 'a', 'dddd']]"
logs: recompiles
expect:
  graphs: 4
  log: {contains: ["[0/3]", "0/0: mode == 'a'", "0/2: mode == 'ccc'", "0/1: mode == 'bb'"]}
