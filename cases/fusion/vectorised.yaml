description: a large pointwise kernel steps a whole vector at a time, which no clock is needed to see
program: |
  import torch

  @torch.compile(fullgraph=True)
  def gated(gate, value):
      return value * torch.sigmoid(gate)
inputs:
  gate: {shape: [64, 1024]}
  value: {shape: [64, 1024]}
calls:
  - gated(gate, value)
logs: output_code
expect:
  kernels: {forward: 1}
  log:
    contains: ["LANES = LANES_z", "LANES) {", "load_f32z("]
    absent: ["i64 count"]
golden: false
