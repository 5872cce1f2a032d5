description: a compiled optimizer step invalidates an earlier forward pass
program: |
  import torch

  @torch.compile
  def step(weight):
      with torch.no_grad():
          weight.sub_(0.1)

  weight = torch.ones(3, requires_grad=True)
  loss = weight.sin().sum()
  step(weight)
  loss.backward()
expect:
  error: modified by an inplace operation
