description: Horner's rule over the entries of a tensor
program: |
  import torch

  @torch.compile
  def f(x, coefficients):
      total = torch.zeros_like(x)
      for coefficient in coefficients.unbind(0):
          total = total * x + coefficient
      return total
inputs:
  x: {shape: [19]}
  coefficients: {shape: [5]}
calls:
  - f(x, coefficients)
expect:
  kernels: {forward: 1}
