"""The `torch` driver, and the program that proves its hooks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from fusecheck_drivers.core.channel import Recording
from fusecheck_drivers.core.eager import compiling_disabled
from fusecheck_drivers.core.proof import Proof, kernels
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request
from fusecheck_drivers.inductor.backends import backend_chosen

_PROGRAM = """\
import torch

@torch.compile(mode="reduce-overhead")
def fused(x):
    return x.sin() * x

@torch.compile(backend="eager")
def broken(x):
    torch._dynamo.graph_break()
    for _ in range(2):
        torch._dynamo.graph_break()

@torch.compile(backend="eager")
def changing(x):
    return x + 1

fused(torch.ones(2, requires_grad=True)).sum().backward()
broken(torch.ones(2))
torch._dynamo.config.recompile_limit = 1
changing(torch.ones(2))
changing(torch.ones(3))

@torch.compile(backend="eager")
def generator(x):
    yield x + 1

list(generator(torch.ones(2)))
"""


def _fields(recording: Recording, event: str, field: str) -> list[Any]:
    return [fields[field] for fields in recording.named(event)]


def _sees_the_skip_if_it_claims_to(recording: Recording) -> bool:
    claims = "cudagraphs" in _fields(recording, "done", "also_observes")[0]
    return not claims or bool(recording.named("cudagraph_skip"))


_SKIPPED = ["broken", "generator"]
_FACTS = {
    "the graphs": lambda seen: _fields(seen, "graph", "function") == ["fused", "changing"],
    "the fused kernel": lambda seen: kernels(seen, "forward") == [{("sin", 5), ("mul", 5)}],
    "the backward kernel": lambda seen: kernels(seen, "backward") == [{("sin", 5), ("mul", 5)}],
    "the graph breaks": lambda seen: _fields(seen, "graph_break", "line") == [9, 11],
    "the skipped frames": lambda seen: _fields(seen, "skipped_frame", "function") == _SKIPPED,
    "the recompile": lambda seen: "actual 3" in str(_fields(seen, "recompile", "reasons")),
    "the recompile limit": lambda seen: len(seen.named("recompile_limit")) == 1,
    "the CUDA graph that was skipped": _sees_the_skip_if_it_claims_to,
    "the log": lambda seen: "Recompiling function" in str(_fields(seen, "log", "text")),
    "the fusion phase": lambda seen: "fuse" in _fields(seen, "phase", "name"),
}


class Driver:
    name = "torch"
    observes: tuple[str, ...] = (
        "graphs",
        "recompiles",
        "graph_breaks",
        "fusion",
        "backward_fusion",
        "logs",
        "phase_times",
        "phase_work",
        "timing",
        "samples",
        "exact_values",
        "probes",
    )
    proof = Proof(Request(_PROGRAM, logs="recompiles"), _FACTS)

    @contextmanager
    def eager(self, request: Request, report: Report) -> Iterator[None]:
        with compiling_disabled(), backend_chosen(request.backend):
            yield

    def compiled(self, request: Request, report: Report) -> AbstractContextManager[None]:
        # Importing Inductor takes seconds, which eager runs are spared.
        from fusecheck_drivers.inductor.observer import observed

        return observed(request, report)
