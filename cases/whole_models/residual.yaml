description: a residual network of 3 x 3 convolutions
source: networks.py
requires: [python]
params: {NETWORK: residual, BATCH: 2, SIDE: 40}
matrix: {TRAIN: [false, true]}
inputs:
  batch: {shape: [BATCH, 3, SIDE, SIDE]}
calls:
  - step(batch)
expect:
  graphs: 1
bench:
  max_slowdown: 10%
  params: {BATCH: 4, SIDE: 144, LAYERS: 2}
golden: false
