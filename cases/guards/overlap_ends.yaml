description: a frame that was skipped because its inputs overlapped compiles for separate ones
program: |
  import torch

  @torch.compile
  def f(tensors):
      for t in tensors:
          t.mul_(2)
inputs:
  pool: {shape: [8]}
calls:
  - {call: "f([pool[:4], pool[2:6]])", expect: {graphs: 0}}
  - {call: "f([pool[:4], pool[4:]])", expect: {graphs: 1}}
  - {call: "f([pool[:4], pool[1:5]])", expect: {graphs: 0, recompiles: 0}}
logs: recompiles
expect:
  skipped_frames: [f]
  log: {contains: ["'tensors[0]' shares memory with 'tensors[1]' failed"]}
