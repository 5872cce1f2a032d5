"""A chain in which each value forks and joins again, so that a walk without memory takes 2**N."""
import torch

N = 100


@torch.compile(fullgraph=True)
def diamond(x):
    for step in range(N):
        x = x - torch.cos(x) * (step / N**2)
    return x
