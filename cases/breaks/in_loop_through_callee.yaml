description: a loop is skipped for a break in its callee, which itself only breaks
program: |
  import torch

  def step(x):
      x = x + 1
      print("step")
      return x * 2

  @torch.compile
  def run(x):
      for i in range(3):
          x = step(x)
      return x
inputs:
  x: {shape: [3]}
calls:
  - run(x)
logs: dynamo
expect: {graphs: 2, skipped_frames: [run], graph_breaks: [{line: 5}]}
