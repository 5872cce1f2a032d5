description: a stale entry would make its tensor on the old default device
program: |
  import torch

  @torch.compile
  def f():
      return torch.ones(3) * 2

  def on(device):
      torch.set_default_device(device)
      return f().device.type == device
requires: [cuda]
env: {FUSEC_CUDA: emulate}
calls:
  - on("cpu")
  - on("cuda")
logs: recompiles
expect:
  recompiles: 1
  log: {contains: ["default device changed. expected cpu, actual cuda"]}
