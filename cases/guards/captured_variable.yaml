description: closures from one def share a cache, and their captured values are guarded
program: |
  import torch

  def make(shift):
      @torch.compile
      def f(x):
          return x + shift
      return f
inputs:
  x: {shape: [4]}
calls:
  - make(1)(x)
  - {call: make(1)(x), expect: {graphs: 0}}
  - make(2)(x)
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["0/0: shift == 1 failed. expected 1, actual 2"]}
