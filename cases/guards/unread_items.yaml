description: appending to a list and reading one key of a dict guard nothing else of them
program: |
  import torch

  history = []
  settings = {"gain": 2.0}

  @torch.compile
  def f(x):
      history.append(x * settings["gain"])

  def run(x):
      for i in range(4):
          settings[f"note{i}"] = i
          f(x + i)
      return history
inputs:
  x: {shape: [4]}
calls:
  - run(x)
expect: {graphs: 1, recompiles: 0}
