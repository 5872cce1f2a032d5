description: the backward pass is a CUDA graph too, and several forward calls may be waiting for it
program: |
  import torch
  import torch.nn.functional as F

  @torch.compile(mode="reduce-overhead")
  def block(x, w):
      return F.layer_norm(F.gelu(x @ w), (8,))

  def network(x, w):
      for _ in range(4):
          x = block(x, w)
      return x
inputs:
  x: {shape: [4, 8], device: cuda, grad: true}
  w: {shape: [8, 8], device: cuda, grad: true}
calls:
  - network(x, w)
logs: cudagraphs
expect:
  graphs: 1
  cudagraph_skips: 0
  tolerance: {rtol: 1.0e-3, atol: 1.0e-4}
  log: {contains: ["forward: replaying", "backward: recording", "backward: replaying"]}
