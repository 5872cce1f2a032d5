"""Times warm calls for `bench`."""

from __future__ import annotations

import time
from collections.abc import Callable

import torch

_SHORTEST_BATCH = 1e-4  # Seconds. Reading the clock would show in anything shorter.


def _synchronised_clock() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def best_time(
    call: Callable[[], object],
    seconds: float,
    clock: Callable[[], float] = _synchronised_clock,
    undo: Callable[[], None] | None = None,
) -> float:
    """Repeats `call` for about `seconds`, and returns the time of one in the fastest batch.

    `undo` runs before each repeat, and is not timed.
    """
    deadline = clock() + seconds
    best = float("inf")
    batch = 1
    while True:
        if undo:
            undo()
        start = clock()
        for _ in range(batch):
            call()
        end = clock()
        if end - start < _SHORTEST_BATCH and not undo:
            batch *= 2
            continue
        best = min(best, (end - start) / batch)
        if end >= deadline:
            return best
