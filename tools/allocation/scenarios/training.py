"""Compiles, breaks, recompiles and differentiates, with a matrix product and an eager sort."""

import torch


@torch.compile
def loss(x, weight):
    hidden = (x @ weight).relu()
    print("rows", len(x))
    return (hidden * hidden).sum()


weight = (torch.arange(64.0).view(8, 8) / 8 - 3).requires_grad_()
for rows in [6, 6, 7]:
    value = loss(torch.arange(rows * 8.0).view(rows, 8) % 5, weight)
    value.backward()
    print(value.item(), weight.grad.sum(0).sort().values.tolist())
