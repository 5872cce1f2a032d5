"""Moves floating values by a few units in their last place, as docs/protocol.md lays down."""

from __future__ import annotations

import math

import torch

from fusecheck_drivers.core.request import Nudge

_BITS = {
    torch.float16: torch.int16,
    torch.bfloat16: torch.int16,
    torch.float32: torch.int32,
    torch.float64: torch.int64,
}
_ROUND_FRACTION_BITS = 2
_PIECE = 1 << 20  # Elements at a time, since the work takes ten times their room.
_MIXER = 0x2545F4914F6CDD1D


def _move(values: torch.Tensor, nudge: Nudge) -> None:
    info = torch.finfo(values.dtype)
    bits = values.view(_BITS[values.dtype])
    magnitude = values.abs()
    code = magnitude.view(bits.dtype).long()
    mixed = (code + nudge.salt * 7919) * _MIXER
    mixed = ((mixed ^ (mixed >> 32)) * _MIXER) >> 16
    most = max(1, min(int(nudge.size / info.eps), nudge.most_steps))
    steps = (1 + (mixed >> 1) % most) * (2 * (mixed & 1) - 1) * nudge.sign

    last_bits = (1 << (round(-math.log2(info.eps)) - _ROUND_FRACTION_BITS)) - 1
    is_free = (code & last_bits != 0) & (magnitude >= info.tiny) & (magnitude < info.max / 2)
    bits += (steps * is_free).to(bits.dtype)


def nudged(values: torch.Tensor, nudges: tuple[Nudge, ...]) -> torch.Tensor:
    """Returns a moved copy of a flat tensor, or the tensor itself if it is not one to move."""
    if values.dtype not in _BITS or torch.equal(values, values.round()):
        return values
    values = values.clone()
    for nudge in nudges:
        for piece in values.split(_PIECE):
            _move(piece, nudge)
    return values
