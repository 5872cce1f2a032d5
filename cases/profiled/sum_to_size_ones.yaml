description: the target of sum_to_size is guarded only on where its ones are
program: |
  import torch

  @torch.compile
  def f(x, size):
      return (x * 2).sum_to_size(size)

  def wave(*shape):
      return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()
calls:
  - {call: "f(wave(4, 8), (1, 8))", expect: {graphs: 1}}
  - {call: "f(wave(5, 9), (1, 9))", expect: {graphs: 1}}
  - {call: "f(wave(6, 7), (1, 7))", expect: {graphs: 0}}
  - {call: "f(wave(6, 7), (6, 1))", expect: {graphs: 1}}
  - {call: "f(wave(3, 5), (3, 1))", expect: {graphs: 0}}
logs: recompiles
expect:
  graphs: 3
  fused: [[mul, sum_to_size]]
  kernels: {forward: 3}
