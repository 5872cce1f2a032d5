description: a symbolic number in a message is not fixed for the sake of the print
program: |
  import torch

  @torch.compile
  def f(x, step):
      y = x * 2
      message = f"step {step:3d} of {y.shape}"
      print(message)
      return y, message
calls:
  - "[f(torch.ones(2 + step), step) for step in range(12)]"
expect: {graphs: 2, recompiles: 1}
