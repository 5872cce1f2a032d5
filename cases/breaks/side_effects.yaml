description: writes to globals, lists, dicts and cells happen once a call, in order, on both sides of a break
program: |
  import torch

  count = 0
  events = []
  latest = {"value": None}

  @torch.compile
  def f(x):
      global count
      count += 1
      events.append(count)
      shift = x * 2
      read_shift = lambda: shift
      own = [x]
      latest["own"] = own
      torch._dynamo.graph_break()
      shift = shift + count
      own.append(read_shift())
      count *= 10
      events.append(count)
      latest["value"] = own[1] + 1
      return own is latest["own"]
inputs:
  x: {shape: [2], grad: true}
calls:
  - f(x), count, events, latest
  - f(x), count, events, latest
  - f(x), count, events, latest
  - {call: "f(x), count, events, latest", expect: {graphs: 0}}
expect: {graph_breaks: 1}
