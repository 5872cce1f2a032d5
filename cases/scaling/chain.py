"""One pointwise chain of 3N operations. It finds recursion on depth, and unbounded kernels."""
import torch

N = 100


@torch.compile(fullgraph=True)
def chain(x):
    for _ in range(N):
        x = torch.tanh(x) * 1.25 + 0.5 / N
    return x
