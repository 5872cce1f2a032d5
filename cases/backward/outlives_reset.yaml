description: a pending backward pass survives the loss of its cache
program: |
  import torch

  x = torch.tensor([1.0, 2.0], requires_grad=True)
  y = torch.compile(lambda t: t.tanh() * 3)(x)
  torch._dynamo.reset()
  y.sum().backward()
  print(x.grad.tolist())
expect:
  kernels: {forward: 1, backward: 1}
