description: an optimizer step reads and clears .grad inside one graph, and guards on its presence
program: |
  import torch

  @torch.compile(fullgraph=True)
  def step(parameters):
      with torch.no_grad():
          for p in parameters:
              if p.grad is not None:
                  p -= 0.1 * p.grad
                  p.grad = None

  def train(used):
      parameters = [torch.ones(3, requires_grad=True), torch.ones(3, requires_grad=True)]
      for _ in range(2):
          sum(parameters[:used]).square().sum().backward()
          step(parameters)
      return [p.detach() for p in parameters], [p.grad is None for p in parameters]
calls:
  - {call: train(1), expect: {graphs: 1}}
  - train(2)
logs: recompiles
expect:
  graphs: 2
  log: {contains: ["parameters[1].grad is None failed"]}
