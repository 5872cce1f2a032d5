description: reductions over the same rows share a kernel, and are differentiated
program: |
  import torch

  @torch.compile(fullgraph=True)
  def f(x):
      y = x.sum(1) + x.mean(1) + x.prod(1) + x.amax(1) + x.amin(1) + x.logsumexp(1)
      return y + x.var(1) + x.std(1, correction=0) + x.sum_to_size(4, 1).squeeze(1)
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x)
expect:
  autodiff: {fusible: [sum, mean, prod, amax, amin, logsumexp, var, std, sum_to_size], groups: 1}
  fused: [[sum, mean, prod, amax, amin, logsumexp, var, std, sum_to_size]]
