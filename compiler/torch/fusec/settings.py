"""What holds for every graph that is compiled from now on, and who is told of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Protocol

from torch.fx import Node


@dataclass
class PlanStep:
    """A step of a `plan` event, with the nodes that its operations came from."""

    fields: dict[str, Any]
    nodes: list[Node]


@dataclass
class Plan:
    compile_id: str
    is_backward: bool
    steps: list[PlanStep] = field(default_factory=list)
    draws_own_numbers: bool = False


class Observer(Protocol):
    def graph(self, compile_id: str) -> None:
        """Called when Dynamo hands a graph over."""

    def log(self, record: str) -> None: ...

    def phases(self, events: list[dict[str, Any]]) -> None:
        """Called after each compilation, with its `phase` events."""

    def plan(self, plan: Plan) -> None:
        """Called for each direction of a graph, when its first call ends."""

    def recompile(self, compile_id: str, reason: str) -> None:
        """Called when Dynamo's guards passed inputs that no program of the graph can take."""


@dataclass
class Settings:
    eager_random: bool = False
    """Leaves random operators to PyTorch, so that they draw the numbers of an eager run."""

    logs: str | None = None
    dumps: str | None = None
    """Unless they are None, these stand in for FUSEC_LOGS and FUSEC_DUMP."""

    observer: Observer | None = None


settings = Settings()
