description: a second size makes the dimension symbolic, and 0 and 1 each get an entry
program: |
  import torch

  @torch.compile
  def f(x):
      return x * 2
calls:
  - {call: f(torch.ones(4)), expect: {graphs: 1}}
  - {call: f(torch.ones(4)), expect: {graphs: 0}}
  - {call: f(torch.ones(5)), expect: {graphs: 1}}
  - {call: f(torch.ones(6)), expect: {graphs: 0}}
  - {call: f(torch.ones(1)), expect: {graphs: 1}}
  - {call: f(torch.ones(0)), expect: {graphs: 1}}
  - {call: f(torch.ones(7)), expect: {graphs: 0}}
logs: recompiles
expect:
  graphs: 4
  recompiles: 3
  log:
    contains:
      - "0/0: tensor 'x' size mismatch at index 0. expected 4, actual 5"
      - "symbolic in the new version: x.size(0)"
      - "0/1: x.size(0) >= 2 failed. expected >= 2, actual 1"
      - "0/0: tensor 'x' size mismatch at index 0. expected 4, actual 1"
      - "[0/3]"
      - "0/2: "
      - "0/1: "
      - "0/0: "
