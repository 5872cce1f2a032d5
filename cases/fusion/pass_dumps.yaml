description: each pass can show its graph and its rewrites
program: |
  import torch

  @torch.compile
  def f(x):
      return (x + 1)[1:].sum()
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [6], grad: true}
calls:
  - f(x)
dump: "autodiff:>simplify:>fuse"
expect:
  log: {contains: ["joint graph after autodiff", "moves above add", "joins its operands"]}
