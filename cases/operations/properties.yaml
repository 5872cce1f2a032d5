description: asking about a tensor neither breaks the graph nor fixes its sizes
program: |
  import torch

  @torch.compile(fullgraph=True, dynamic=True)
  def f(x):
      assert x.dim() == x.ndim and x.is_contiguous() and not x.requires_grad
      ones = torch.ones(x.size(1), dtype=x.dtype, device=x.device)
      return x * (x.numel() + x.shape[0] + x.stride(0)) + ones
inputs:
  x: {shape: [4, 6]}
  larger: {shape: [5, 9]}
calls:
  - f(x)
  - f(larger)
expect:
  graphs: 1
