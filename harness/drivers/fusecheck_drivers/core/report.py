"""What one request has to say. It keeps the tallies that `done` gives."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from fusecheck_drivers.core.channel import Events
from fusecheck_drivers.core.places import Frame, Places
from fusecheck_drivers.core.profiling import Addition


@dataclass(frozen=True)
class Operation:
    name: str
    frame: Frame | None


@dataclass(frozen=True)
class Step:
    """A generated kernel, or else a call into a library."""

    generated: bool
    operations: tuple[Operation, ...]
    group: int | None = None
    details: dict[str, Any] = field(default_factory=dict)  # The protocol's optional fields.


class Report:
    def __init__(self, events: Events, places: Places) -> None:
        self._events = events
        self.places = places
        self.operation_names: set[str] = set()
        self.current_call: int | None = None
        self.also_observes: list[str] = []
        self.random = False
        self.own_generator = False  # Compiled code draws other numbers than eager code would.
        self.precision: str | None = None
        self.state_bytes = 0
        self.peak_bytes: int | None = None
        self.profile_additions: list[Addition] = []
        self.is_spent = False  # The process cannot be made clean again.
        self.probe: Callable[[str, Frame | None, Any], None] = lambda name, frame, value: None
        self._sent: Counter[str] = Counter()
        self._is_muted = False

    def send(self, event: str, /, **fields: Any) -> None:
        if not self._is_muted:
            self._sent[event] += 1
            self._events.send(event, **fields)

    @contextmanager
    def muted(self) -> Iterator[None]:
        """For work that the program did not ask for, and that its golden must not show."""
        self._is_muted = True
        try:
            with redirect_stdout(io.StringIO()):
                yield
        finally:
            self._is_muted = False

    def _operations(self, operations: Iterable[Operation]) -> list[dict[str, Any]]:
        return [self.places.operation(operation.name, operation.frame) for operation in operations]

    def _step(self, step: Step) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "kind": "kernel" if step.generated else "library",
            "operations": self._operations(step.operations),
            **step.details,
        }
        if step.group is not None:
            fields["group"] = step.group
        return fields

    def graph(self, graph_id: str, frame: Frame, operations: list[Operation]) -> None:
        self.operation_names.update(operation.name for operation in operations)
        place = self.places.place(frame)
        self.send("graph", id=graph_id, **place, operations=self._operations(operations))

    def plan(
        self,
        graph_id: str,
        direction: str,
        steps: Iterable[Step],
        differentiable: Iterable[Iterable[Operation]] = (),
        is_opaque: bool = False,
    ) -> None:
        self.send(
            "plan",
            id=graph_id,
            direction=direction,
            differentiable=[self._operations(group) for group in differentiable],
            steps=[self._step(step) for step in steps],
            opaque=is_opaque or None,
        )

    def log(self, text: str) -> None:
        # PyTorch's own records change with its version and its caches.
        self.send("log", text=self.places.scrub(text).rstrip(), golden=False)

    def done(self) -> None:
        """A program that is held answers several requests, and each has its own tallies."""
        self.send(
            "done",
            graphs=self._sent["graph"],
            plans=self._sent["plan"],
            sent=dict(self._sent),
            operations=sorted(self.operation_names),
            also_observes=self.also_observes,
            random=self.random,
            own_generator=self.own_generator,
            precision=self.precision,
            peak_bytes=self.peak_bytes,
            spent=self.is_spent,
        )
        self._sent.clear()
