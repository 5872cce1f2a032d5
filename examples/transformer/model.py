import torch
from tinyformer.block import Block, pad

block = torch.compile(Block(width=32))


def step(x):
    return block(*pad(x, length=16))
