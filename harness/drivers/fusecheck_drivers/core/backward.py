"""The backward pass that follows a call, with the cotangents of docs/protocol.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from fusecheck_drivers.core.results import Output


def _as_signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _shift_right(bits: torch.Tensor, count: int) -> torch.Tensor:
    """The unsigned shift, which int64 lacks. Its sums and products wrap just as unsigned ones."""
    return (bits >> count) & (2 ** (64 - count) - 1)


def cotangent(like: torch.Tensor, seed: int, call: int, output: int) -> torch.Tensor:
    first = _as_signed(seed + 1000003 * call + 10007 * output + 1)
    bits = (torch.arange(like.numel(), device="cpu") + first) * _as_signed(0x9E3779B97F4A7C15)
    bits = (bits ^ _shift_right(bits, 31)) * _as_signed(0xBF58476D1CE4E5B9)
    values = (2 * _shift_right(bits, 57) - 127).to(torch.float32) / 128
    return values.reshape(like.shape).to(like.device, like.dtype)


def _leaves(roots: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    leaves = []
    pending: list[Any] = [root.grad_fn for root in roots]
    seen = set()
    while pending:
        node = pending.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        if node.name() == "torch::autograd::AccumulateGrad":
            leaves.append(node.variable)
        pending.extend(following for following, _ in node.next_functions)
    return leaves


class Backward:
    """The backward pass of one call. It makes each cotangent once, so repeats can be timed."""

    def __init__(self, seed: int, call: int) -> None:
        self._seed = seed
        self._call = call
        self._cotangents: dict[tuple[int, torch.Size], torch.Tensor] = {}

    def _cotangent(self, index: int, root: torch.Tensor) -> torch.Tensor:
        key = (index, root.shape)
        if key not in self._cotangents:
            self._cotangents[key] = cotangent(root, self._seed, self._call, index)
        return self._cotangents[key]

    def run(
        self, outputs: Sequence[Output], tensors: Mapping[str, torch.Tensor]
    ) -> dict[str, torch.Tensor]:
        """Returns the gradient of each of `tensors` that has one."""
        roots = {
            index: output
            for index, output in enumerate(outputs)
            if isinstance(output, torch.Tensor) and output.requires_grad
        }
        if not roots:
            return {}
        wanted = {name: tensor for name, tensor in tensors.items() if tensor.requires_grad}
        # The pass runs even if no gradient has a name, since backward code is compiled lazily.
        targets = list(wanted.values()) or _leaves(list(roots.values()))
        if not targets:
            return {}
        cotangents = [self._cotangent(index, root) for index, root in roots.items()]
        found = torch.autograd.grad(list(roots.values()), targets, cotangents, allow_unused=True)
        return {name: found[i] for i, name in enumerate(wanted) if found[i] is not None}
