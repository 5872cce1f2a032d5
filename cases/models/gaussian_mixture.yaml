description: a log-likelihood over components
program: |
  import torch

  @torch.compile
  def f(x, mean, log_scale):
      z = (x[:, None] - mean) * torch.exp(-log_scale)
      return torch.logsumexp(-0.5 * z * z - log_scale, 1)
inputs:
  x: {shape: [10]}
  mean: {shape: [4], grad: true}
  log_scale: {shape: [4], grad: true}
calls:
  - f(x, mean, log_scale)
expect:
  kernels: {forward: 1, backward: {max: 2}}
