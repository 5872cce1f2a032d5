"""Observes fusec where it is the backend, through the observer that it offers."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fusecheck_drivers.core.report import Operation, Report, Step
from fusecheck_drivers.core.request import Request
from fusecheck_drivers.inductor.backends import fusec_package
from fusecheck_drivers.inductor.capture import Capture
from fusecheck_drivers.inductor.sources import presumed_source_of, source_of, with_known_operations

# The other names of a case's `logs` are Dynamo's.
_FUSECS_LOGS = ("all", "codegen", "inductor", "fusion", "output_code")


def _step(given: Any, is_backward: bool) -> Step:
    sources = [source_of(node) for node in given.nodes]
    if not is_backward:
        sources = [found or presumed_source_of(given.nodes[i]) for i, found in enumerate(sources)]
    operations = tuple(dict(filter(None, sources)).values())
    details = {name: value for name, value in given.fields.items() if name not in ("kind", "group")}
    return Step(given.fields["kind"] == "kernel", operations, details=details)


def _in_group(step: Step, group: set[Operation]) -> Step:
    return replace(step, group=0) if group.intersection(step.operations) else step


class _Observer:
    """AOTAutograd differentiates a graph as a whole, so each has one group at most."""

    def __init__(self, report: Report, capture: Capture) -> None:
        self._report = report
        self._capture = capture
        self._origin = time.perf_counter()

    def graph(self, compile_id: str) -> None:
        self._capture.expect_later_plan()

    def log(self, record: str) -> None:
        self._report.log(record)

    def phases(self, events: list[dict[str, Any]]) -> None:
        length = max((event["start"] + event["seconds"] for event in events), default=0)
        start = time.perf_counter() - self._origin - length
        for event in events:
            fields = {name: value for name, value in event.items() if name != "event"}
            self._report.send("phase", **(fields | {"start": start + event["start"]}))

    def plan(self, plan: Any) -> None:
        self._report.own_generator |= plan.draws_own_numbers
        graph = self._capture.graphs.get(plan.compile_id)
        if graph is None:
            return
        steps = [_step(step, plan.is_backward) for step in plan.steps]
        if plan.is_backward:
            self._report.plan(plan.compile_id, "backward", steps)
            return
        group = graph.differentiated
        steps = with_known_operations(steps, graph.operations or [])
        steps = [_in_group(step, set(group)) for step in steps]
        self._report.plan(plan.compile_id, "forward", steps, [group] if group else [])

    def recompile(self, compile_id: str, reason: str) -> None:
        if graph := self._capture.graphs.get(compile_id):
            place = self._report.places.place(graph.frame)
            self._report.send("recompile", id=compile_id, **place, reasons=[f"fusec: {reason}"])


@contextmanager
def fusec_observed(request: Request, report: Report, capture: Capture) -> Iterator[None]:
    package = fusec_package()
    if package is None:
        yield
        return
    settings = package.settings
    before = vars(settings).copy()
    names = request.logs.split(",")
    settings.logs = ",".join(name for name in names if name.strip(" +-") in _FUSECS_LOGS)
    settings.dumps = request.dump
    settings.eager_random = request.values_only
    settings.observer = _Observer(report, capture)
    try:
        yield
    finally:
        vars(settings).update(before)
        if capture.has_only_later_plans(by_default=request.backend == "fusec"):
            report.also_observes.append("autodiff")
