"""Finds where the time and the memory of one warm call go."""

from __future__ import annotations

import gc
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field

from torch.autograd import profiler


@dataclass
class Profile:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    peak_bytes: int = 0  # Beyond what was held before the call.


# It adds what a compiler does out of the sight of PyTorch's profiler.
Addition = Callable[[Profile], AbstractContextManager[object]]


def _add_times(recorded: profiler.profile, profile: Profile) -> None:
    """An operator's time includes that of the operators that it calls."""
    for event in recorded.function_events:
        parent = event.cpu_parent
        while parent and not parent.name.startswith(("aten::", "kernel: ")):
            parent = parent.cpu_parent
        if not parent and event.name.startswith(("aten::", "mkldnn::", "mkl::", "kernel: ")):
            name = event.name.replace("aten::", "library: ")
            profile.seconds[name] += event.cpu_time_total * 1e-6


def _peak_bytes(recorded: profiler.profile) -> int:
    changes = [event for event in recorded.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(itertools.accumulate((event.nbytes() for event in changes), initial=0))


def profile_of(call: Callable[[], object], additions: Iterable[Addition]) -> Profile:
    profile = Profile()
    with ExitStack() as stack:
        # When the collector runs decides when a cycle's tensors go, and the peak must not vary.
        if gc.isenabled():
            gc.disable()
            stack.callback(gc.enable)
        for addition in additions:
            stack.enter_context(addition(profile))
        with profiler.profile(profile_memory=True, use_kineto=True) as recorded:
            call()
    _add_times(recorded, profile)
    profile.peak_bytes += _peak_bytes(recorded)
    return profile
