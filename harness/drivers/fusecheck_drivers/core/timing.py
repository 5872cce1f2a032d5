"""Times warm calls for `bench`: by the clock, or with CUDA's events once a GPU is in use."""

from __future__ import annotations

import time
from collections.abc import Callable

import torch

_SHORTEST_BATCH = 1e-4  # Seconds. Reading the clock would show in anything shorter.
_GPU_WARM_UPS = 3  # A CUDA graph is tried, then recorded, and only then replayed.

Call = Callable[[], object]


def _time_by_clock(call: Call, count: int, clock: Callable[[], float]) -> float:
    start = clock()
    for _ in range(count):
        call()
    return clock() - start


def _time_by_events(call: Call, count: int) -> float:
    """The first event passes at once on an idle GPU, so time on the CPU counts as well."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    start.record()
    for _ in range(count):
        call()
    end.record()
    torch.cuda.synchronize()
    milliseconds: float = start.elapsed_time(end)
    return milliseconds / 1000


def best_time(
    call: Call,
    seconds: float,
    clock: Callable[[], float] = time.perf_counter,
    undo: Callable[[], None] | None = None,
) -> float:
    """Repeats `call` for about `seconds`, and returns the time of one in the fastest batch.

    `undo` runs before each repeat, and is not timed.
    """
    uses_gpu = torch.cuda.is_initialized()

    def time_batch(count: int) -> float:
        if undo:
            undo()
        return _time_by_events(call, count) if uses_gpu else _time_by_clock(call, count, clock)

    for _ in range(_GPU_WARM_UPS if uses_gpu else 0):
        time_batch(1)
    deadline = clock() + seconds
    best = float("inf")
    batch = 1
    while True:
        taken = time_batch(batch)
        if taken < _SHORTEST_BATCH and not undo:
            batch *= 2
            continue
        best = min(best, taken / batch)
        if clock() >= deadline:
            return best
