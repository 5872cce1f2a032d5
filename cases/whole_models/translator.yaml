description: an encoder and a decoder, at odd sizes
source: networks.py
requires: [python]
params: {NETWORK: translator, BATCH: 2, LENGTH: 7}
matrix: {TRAIN: [false, true]}
inputs:
  batch: {shape: [BATCH, LENGTH], dtype: int64, range: [0, 4096]}
calls:
  - step(batch)
expect:
  graphs: 1
bench:
  max_slowdown: 10%
  params: {BATCH: 5, LENGTH: 101, LAYERS: 2}
golden: false
