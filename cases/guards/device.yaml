description: a stale entry would launch a CPU kernel on GPU memory
program: |
  import torch

  @torch.compile
  def f(x):
      return x * 2, x.device.type
requires: [cuda]
env: {FUSEC_CUDA: emulate}
inputs:
  x: {shape: [4]}
calls:
  - f(x)[0]
  - f(x.cuda())[0]
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["tensor 'x' device mismatch. expected cpu, actual cuda"]}
