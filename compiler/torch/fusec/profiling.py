"""Where the time and the memory of compiled calls go, which PyTorch's profiler cannot see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fusec.device import contexts, cpu
from fusec.library import WatchFunction, lib


@dataclass
class Profile:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By the name of a kernel or a library call, such as "kernel: mul, add"."""

    peak_bytes: int = 0
    """The most that fusec's own CPU heap held at once, beyond what it held at the start."""


@contextmanager
def profile() -> Iterator[Profile]:
    """No other thread may be in compiled code when it begins or ends. It waits for a GPU after each
    step."""
    found = Profile()

    def tell(_: int, name: bytes, seconds: float) -> None:
        found.seconds[name.decode()] += seconds

    callback = WatchFunction(tell)
    lib.fusec_context_peak(cpu.context)
    held_before = lib.fusec_context_peak(cpu.context)
    for context in contexts:
        lib.fusec_context_watch(context, callback, None)
    try:
        yield found
    finally:
        for context in contexts:
            lib.fusec_context_watch(context, WatchFunction(), None)
        found.peak_bytes = lib.fusec_context_peak(cpu.context) - held_before
