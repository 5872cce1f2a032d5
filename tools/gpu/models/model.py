"""A model that keeps its weights on its input's device, for the `torch` driver on a GPU."""

import functools

import torch
from torch import nn

WIDTH = 32


@functools.cache
def layers(device: torch.device) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()).to(device)


def step(x: torch.Tensor) -> torch.Tensor:
    return torch.compile(layers(x.device))(x)
