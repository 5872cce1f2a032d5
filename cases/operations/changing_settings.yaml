description: settings that change are kernel arguments, so they compile once more and no further
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(fullgraph=True)
  def f(x, s, n):
      y = F.leaky_relu(x, s) + F.elu(x, s) + F.softplus(x, s) + F.hardtanh(x, -s, s) + x.clamp(-s, s)
      y = y.add(x, alpha=s).addcmul(x, x, value=s).lerp(x, s).masked_fill(x > s, s) + x.abs().pow(s)
      y = F.layer_norm(y, (6,), eps=s) + F.rms_norm(y, (6,), eps=s) + F.dropout(x, s)
      return y.tril(n) + x.var(1, correction=n, keepdim=True) + torch.full((6,), s)
inputs:
  x: {shape: [4, 6], grad: true}
calls:
  - f(x, 0.1, 0)
  - f(x, 0.2, 1)
  - f(x, 0.3, 2)
  - f(x, 0.75, -1)
expect:
  graphs: 2
