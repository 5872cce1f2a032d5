"""Matrix products with edges that skip them. Each such edge tempts fusion into a cycle, and the
long ones make a search for that cycle long."""
import torch

N = 100


@torch.compile(fullgraph=True)
def ladder(x, weight):
    gates = []
    for rung in range(N):
        gates.append(torch.sigmoid(x))
        mixed = gates[rung] @ weight
        x = x + (mixed * gates[rung] - gates[rung // 3]) / N
    return x
