description: standardised features, whose reductions run down the columns
program: |
  import torch

  @torch.compile(fullgraph=True)
  def standardize(batch):
      centre = batch.mean(dim=0)
      spread = batch.var(dim=0, correction=0)
      return (batch - centre) / (spread + 1e-5).sqrt()

  def infer(*arguments):
      with torch.no_grad():
          return standardize(*arguments)
params: {SAMPLES: 12, FEATURES: 20}
inputs:
  batch: {shape: [SAMPLES, FEATURES], grad: true}
calls:
  - infer(batch)
  - standardize(batch)
expect:
  fused: [[sub, div]]
  kernels: {forward: {max: 4}, backward: {max: 2}}
bench:
  max_slowdown: 10%
  labels: [forward, train]
  params: {SAMPLES: 16384, FEATURES: 256}
golden: false
