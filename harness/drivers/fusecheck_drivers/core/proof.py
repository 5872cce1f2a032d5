"""Proves a driver's hooks on a known program.

The hooks are private parts of PyTorch. One that a new version no longer calls would report no
breaks and no recompiles, and every gate would pass.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import torch

from fusecheck_drivers.core.channel import Recording
from fusecheck_drivers.core.execution import Mode, execute
from fusecheck_drivers.core.request import Request


@dataclass(frozen=True)
class Proof:
    request: Request
    facts: Mapping[str, Callable[[Recording], bool]]

    def problem(self, mode: Mode, backend: str | None = None) -> str | None:
        """Runs the program, and says what the driver failed to see, if anything."""
        recording = Recording()
        execute(replace(self.request, backend=backend), mode, recording)
        start = f"the driver cannot observe PyTorch {torch.__version__}: on its test program"
        for error in recording.named("error"):
            return f"{start} it met {error['kind']}: {error['message']}"
        if missed := [fact for fact, holds in self.facts.items() if not holds(recording)]:
            return f"{start} it did not see {', '.join(missed)}"
        return None


def kernels(recording: Recording, direction: str) -> list[set[tuple[str, int]]]:
    """The name and line of each operation, for each generated kernel."""
    return [
        {(operation["name"], operation["line"]) for operation in step["operations"]}
        for plan in recording.named("plan")
        for step in plan["steps"]
        if plan["direction"] == direction and step["kind"] == "kernel"
    ]
