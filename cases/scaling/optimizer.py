"""N updates in place that share one scalar: many inputs to guard, and to check for overlap."""
import torch

N = 100


@torch.compile(fullgraph=True)
def update(weights, velocities, rate):
    for weight, velocity in zip(weights, velocities):
        velocity.mul_(0.8).sub_(rate * weight)
        weight.add_(velocity)


def descend(rate):
    weights = [torch.full((8 + 8 * (i % 3),), 1 + i / N) for i in range(N)]
    velocities = [torch.ones_like(weight) for weight in weights]
    update(weights, velocities, rate)
    return weights, velocities
