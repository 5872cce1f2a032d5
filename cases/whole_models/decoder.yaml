description: a causal language model with grouped heads
source: networks.py
requires: [python]
params: {NETWORK: decoder, BATCH: 2, LENGTH: 7}
matrix: {TRAIN: [false, true]}
inputs:
  batch: {shape: [BATCH, LENGTH], dtype: int64, range: [0, 4096]}
calls:
  - step(batch)
expect:
  graphs: 1
bench:
  max_slowdown: 10%
  params: {BATCH: 2, LENGTH: 256, LAYERS: 2}
golden: false
