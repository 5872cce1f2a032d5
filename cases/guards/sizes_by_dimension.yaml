description: only a dimension that has changed becomes symbolic
program: |
  import torch

  @torch.compile
  def f(x):
      return x.sum(1) * 2

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - {call: "f(wave(4, 3))", expect: {graphs: 1}}
  - {call: "f(wave(5, 3))", expect: {graphs: 1}}
  - {call: "f(wave(6, 3))", expect: {graphs: 0}}
  - {call: "f(wave(6, 7))", expect: {graphs: 1}}
  - {call: "f(wave(8, 9))", expect: {graphs: 0}}
logs: recompiles
expect:
  graphs: 3
  log: {contains: ["new version: x.size(0)", "at index 1", "new version: x.size(0), x.size(1)"]}
