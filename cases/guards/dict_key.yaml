description: a stale entry would keep the default after the key appears, or the old order of keys
program: |
  import torch

  @torch.compile
  def scaled(x, settings):
      return x * settings.get("gain", 2)

  @torch.compile
  def stacked(named):
      return torch.stack([named[name] for name in named])
inputs:
  x: {shape: [4]}
  y: {shape: [4]}
calls:
  - scaled(x, {})
  - "scaled(x, {'gain': 3})"
  - "stacked({'a': x, 'b': y})"
  - "stacked({'b': y, 'a': x})"
logs: recompiles
expect:
  recompiles: 2
  log: {contains: ["settings['gain'] is not defined failed. actual 3", "list(named)[0] == 'a' failed"]}
