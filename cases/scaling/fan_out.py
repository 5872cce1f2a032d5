"""N readers of one value. Any two of them could fuse, so a search over pairs takes N**2."""
import torch

N = 100


@torch.compile(fullgraph=True)
def fan_out(x):
    shared = torch.sigmoid(x)
    return [torch.cos(shared * (2 + reader / N)) for reader in range(N)]
