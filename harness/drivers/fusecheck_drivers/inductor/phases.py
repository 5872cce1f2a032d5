"""Times the phases of torch.compile, and counts the work of Inductor's fusion pass."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from torch._dynamo import convert_frame
from torch._inductor.graph import GraphLowering
from torch._inductor.scheduler import Scheduler

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.report import Report

_TIMED = (
    ("compile", convert_frame, "_compile"),
    ("lower", GraphLowering, "run"),
    ("codegen", Scheduler, "codegen"),
)


class _Phases:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._origin = time.perf_counter()
        self._depth = 0
        self._pairs_tested = 0

    @contextmanager
    def _phase(self, name: str) -> Iterator[dict[str, Any]]:
        """Yields the event's fields, for the phase to add to."""
        start = time.perf_counter()
        fields: dict[str, Any] = {"start": start - self._origin, "depth": self._depth}
        self._depth += 1
        try:
            yield fields
        finally:
            self._depth -= 1
            self._report.send("phase", name=name, seconds=time.perf_counter() - start, **fields)

    def timer(self, name: str) -> Function:
        def run(original: Function, *arguments: Any, **keywords: Any) -> Any:
            with self._phase(name):
                return original(*arguments, **keywords)

        return run

    def test_pair(self, original: Function, *arguments: Any, **keywords: Any) -> Any:
        self._pairs_tested += 1
        return original(*arguments, **keywords)

    def fuse(self, original: Function, scheduler: Scheduler, nodes: list[Any]) -> Any:
        nodes_before = len(nodes)
        self._pairs_tested = 0
        with self._phase("fuse") as fields:
            fused = original(scheduler, nodes)
            fields["work"] = nodes_before + self._pairs_tested
            fields["counts"] = {
                "nodes_before": nodes_before,
                "nodes_after": len(fused),
                "pairs_tested": self._pairs_tested,
            }
        return fused


@contextmanager
def phases_timed(report: Report) -> Iterator[None]:
    phases = _Phases(report)
    with ExitStack() as stack:
        for name, owner, function in _TIMED:
            stack.enter_context(intercepted(owner, function, phases.timer(name)))
        stack.enter_context(intercepted(Scheduler, "fuse_nodes", phases.fuse))
        stack.enter_context(intercepted(Scheduler, "can_fuse", phases.test_pair))
        yield
