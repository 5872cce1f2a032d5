description: an encoder with one short query, whose time goes to reading its weights
source: networks.py
requires: [python]
params: {NETWORK: encoder, BATCH: 2, LENGTH: 7}
inputs:
  batch: {shape: [BATCH, LENGTH], dtype: int64, range: [0, 4096]}
calls:
  - step(batch)
expect:
  graphs: 1
bench:
  max_slowdown: 10%
  params: {BATCH: 1, LENGTH: 14, LAYERS: 6}
golden: false
