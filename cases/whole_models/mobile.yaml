description: a network of pointwise and depthwise convolutions
source: networks.py
requires: [python]
params: {NETWORK: mobile, BATCH: 2, SIDE: 40}
matrix: {TRAIN: [false, true]}
inputs:
  batch: {shape: [BATCH, 3, SIDE, SIDE]}
calls:
  - step(batch)
expect:
  graphs: 1
bench:
  max_slowdown: 10%
  params: {BATCH: 8, SIDE: 176, LAYERS: 2}
golden: false
