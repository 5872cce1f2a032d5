description: containers, closures, built-ins and f-strings are traced away
program: |
  import torch

  def weighted(*pairs, scale=1.0):
      return sum([t * w for t, w in pairs]) * scale

  @torch.compile(fullgraph=True)
  def f(named, order):
      first, *others = sorted(named, key=lambda name: order[name], reverse=True)
      pairs = [(named[name], i) for i, name in enumerate(reversed(others), 1)]
      result = {f"sum_of_{len(pairs)}": weighted(*pairs, scale=0.5)}
      remaining = 2
      while 0 < remaining <= 2:
          remaining -= 1
          result[first] = result.get(first, named[first]).tanh()
      return result
inputs:
  a: {shape: [4], grad: true}
  b: {shape: [4], grad: true}
  c: {shape: [4], grad: true}
calls:
  - "f({'a': a, 'b': b, 'c': c}, {'a': 2, 'b': 3, 'c': 1})"
expect: {graphs: 1, graph_breaks: 0}
