"""Reports each graph that Inductor was asked to run as a CUDA graph, and will not.

Every such decision raises one of Dynamo's counters, but only some of them are logged, and to a log
that changes with the version. So it is the counter that is watched.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from torch._dynamo.utils import counters
from torch._guards import CompileContext

from fusecheck_drivers.core.places import innermost_user_frame, parse_stack
from fusecheck_drivers.core.report import Report

_OPENING = "skipping cudagraphs due to "


def _reason_in(variables: dict[str, Any]) -> str:
    """`variables` are those of the function that raised the counter."""
    kept = getattr(variables.get("self"), "disabled_cudagraphs_reason", None)
    reason = str(variables.get("msg") or kept or "a reason that PyTorch does not give")
    return reason.replace(_OPENING, "")


def _watched_counter(tell: Callable[[str], None]) -> type[Counter[str]]:
    class Watched(Counter[str]):
        def __setitem__(self, name: str, count: int) -> None:
            caller = sys._getframe(1)
            # Inductor also copies its counters, and takes differences of them.
            is_copy = caller.f_globals.get("__name__") in ("collections", "copy")
            if name == "cudagraph_skips" and count > self[name] and not is_copy:
                tell(_reason_in(caller.f_locals))
            super().__setitem__(name, count)

    return Watched


@contextmanager
def cudagraph_skips_observed(report: Report) -> Iterator[None]:
    """Dynamo's counters must be empty. The watch outlasts a program's own clearing of them."""

    def tell(reason: str) -> None:
        frame = innermost_user_frame(parse_stack(reason))
        report.send(
            "cudagraph_skip",
            id=str(CompileContext.current_compile_id() or ""),
            reason=report.places.scrub(reason).replace(". Found from : \n ", ". Found from:\n"),
            **(report.places.place(frame) if frame else {}),
        )

    plain = counters.default_factory
    counters.default_factory = _watched_counter(tell)
    try:
        yield
    finally:
        counters.default_factory = plain
        counters.update({name: Counter(counts) for name, counts in counters.items()})
