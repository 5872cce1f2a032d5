"""N residual layers and their backward pass: two graphs, with activations saved between them."""
import torch

N = 100


@torch.compile(fullgraph=True)
def loss(x, weights):
    for weight in weights:
        centred = x - x.mean(-1, keepdim=True)
        x = x + torch.sigmoid(centred @ weight) / N
    return x.square().mean()


def gradients(x, weight):
    weights = [(weight + layer / N).requires_grad_() for layer in range(N)]
    return torch.autograd.grad(loss(x, weights), weights)
