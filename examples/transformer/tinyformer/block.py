import torch
import torch.nn.functional as F
from torch import nn


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = width**-0.5
        self.project_in = nn.Linear(width, 3 * width)
        self.project_out = nn.Linear(width, width)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project_in(x).chunk(3, dim=-1)
        scores = query @ key.transpose(1, 2) * self.scale
        weights = torch.softmax(scores + mask, dim=-1)
        return self.project_out(weights @ value)


class Block(nn.Module):
    """A pre-norm transformer block with one head."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = Attention(width)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 4 * width)
        self.contract = nn.Linear(4 * width, width)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = x + self.attention(self.attention_norm(x), mask)
        hidden = F.gelu(self.expand(self.feed_norm(x)))
        return x + self.contract(hidden)


def pad(x: torch.Tensor, length: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Pads a batch of sequences to one length, and returns a mask that hides the padding."""
    mask = torch.zeros(length)
    mask[x.shape[1] :] = -torch.inf
    return F.pad(x, (0, 0, 0, length - x.shape[1])), mask
