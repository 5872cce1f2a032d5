"""N reductions of one matrix, along rows and along columns in turn, so that a reduction's nearest
sibling is never the one whose loop it could share."""
import torch

N = 100


@torch.compile(fullgraph=True)
def reductions(x):
    return [torch.relu(x + level / N).sum(level % 2) for level in range(N)]
