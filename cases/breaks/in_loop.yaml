description: a break in a loop skips the whole frame, once, and its callee compiles
program: |
  import torch

  def step(x):
      return x.sin() + 1

  @torch.compile
  def run(x):
      x = x * 2
      for i in range(3):
          x = step(x)
          torch._dynamo.graph_break()
      return x * 3
inputs:
  x: {shape: [3], grad: true}
calls:
  - run(x)
  - run(x)
logs: dynamo
expect:
  graphs: 1
  skipped_frames: [run]
  graph_breaks: [{line: 11}]
  log:
    contains:
      - "[0/0] start tracing run"
      - "Skipping frame run"
      - "graph break in a for/while loop"
      - "[1/0] start tracing step"
