description: a parameter, or the output of a replay, may be written in place by a CUDA graph
program: |
  import torch

  @torch.compile(mode="reduce-overhead")
  def descend(w, gradient):
      w.sub_(0.1 * gradient)

  @torch.compile(mode="reduce-overhead")
  def start(x):
      return x * 2

  @torch.compile(mode="reduce-overhead")
  def advance(state):
      state.add_(1)

  def train(first, second, x):
      states = [start(x) for _ in range(3)]
      with torch.no_grad():
          for w in [first, first, first, second, first]:
              descend(w, x)
      for state in states + states:
          advance(state)
      return states
inputs:
  first: {shape: [8], device: cuda, grad: true}
  second: {shape: [8], device: cuda, grad: true}
  x: {shape: [8], device: cuda}
calls:
  - train(first, second, x)
logs: cudagraphs
expect:
  graphs: 3
  cudagraph_skips: 0
  log: {contains: ["[1/0] forward: replaying", "[2/0] forward: replaying"]}
