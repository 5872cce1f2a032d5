description: operations under no_grad are not differentiated
program: |
  import torch

  @torch.compile
  def f(x):
      with torch.no_grad():
          size = x.abs().amax()
      return (x / size).tanh()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [4, 5], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [div, tanh], absent: [abs, amax]}
