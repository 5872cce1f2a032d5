"""Repeats the calls of a program that has run, to time them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fusecheck_drivers.core.profiling import Profile, profile_of
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Bench
from fusecheck_drivers.core.rewind import Rewind
from fusecheck_drivers.core.timing import best_time


@dataclass(frozen=True)
class Repeatable:
    run: Callable[[], object]  # The call with its backward pass.
    start: Rewind
    first_seconds: float


class Benchmark:
    def __init__(self, calls: Sequence[Repeatable], report: Report) -> None:
        self._calls = calls
        self._report = report
        for call in calls:
            call.start.keep_only_what_is_written(other.start for other in calls)

    def _begin(self, index: int) -> Repeatable:
        self._report.current_call = index
        self._calls[index].start.undo_every_call()
        return self._calls[index]

    def _profile(self, index: int) -> Profile:
        return profile_of(self._begin(index).run, self._report.profile_additions)

    def sample(self, bench: Bench) -> None:
        for index in range(len(self._calls)):
            call = self._begin(index)
            undo = call.start.undo_call if call.start.call_writes else None
            best = best_time(call.run, bench.seconds, undo=undo)
            self._report.send("timing", index=index, seconds=best, first_seconds=call.first_seconds)
            for name, seconds in self._profile(index).seconds.items() if bench.profile else ():
                self._report.send("kernel_time", index=index, name=name, seconds=seconds)

    def peak_bytes(self) -> int:
        """The most that any call takes, beyond what is held between calls."""
        return max(
            (self._profile(index).peak_bytes for index in range(len(self._calls))), default=0
        )
