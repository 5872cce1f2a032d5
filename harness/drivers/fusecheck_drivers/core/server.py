"""The driver's life: `hello`, then one request after another until the channel closes."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import torch

from fusecheck_drivers.core import gpu
from fusecheck_drivers.core.channel import PROTOCOL_VERSION, Channel
from fusecheck_drivers.core.execution import execute
from fusecheck_drivers.core.proof import Proof
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request, SettingError, parse_request


class Compiler(Protocol):
    name: str
    observes: tuple[str, ...]
    proof: Proof

    def eager(self, request: Request, report: Report) -> AbstractContextManager[object]: ...

    def compiled(self, request: Request, report: Report) -> AbstractContextManager[object]: ...


def greet(channel: Channel, compiler: Compiler) -> None:
    devices, unusable = gpu.describe()
    channel.send(
        "hello",
        protocol=PROTOCOL_VERSION,
        driver=compiler.name,
        version=torch.__version__.partition("+")[0],
        observes=compiler.observes,
        devices=devices,
        unusable=unusable,
    )


def answer(
    fields: dict[str, Any],
    channel: Channel,
    compiler: Compiler,
    proof_problem: Callable[[str | None], str | None],
) -> None:
    try:
        request = parse_request(fields)
        visible_backend = "fusec" if request.backend == "fusec" else None
        if request.compiled and (problem := proof_problem(visible_backend)):
            raise SettingError(problem)
    except SettingError as error:
        channel.send("error", kind="SettingError", message=str(error))
        channel.send("done", graphs=0, plans=0, sent={"error": 1}, operations=[])
        return
    mode = compiler.compiled if request.compiled else compiler.eager
    execute(request, mode, channel, channel.requests())


def serve(channel: Channel, compiler: Compiler) -> None:
    greet(channel, compiler)

    # The proof waits for the first compiled request, so that an oracle needs no C++ compiler.
    @functools.cache
    def proof_problem(backend: str | None) -> str | None:
        problem = compiler.proof.problem(compiler.compiled, backend)
        # All of PyTorch is loaded by now. No later collection need walk its million objects.
        gc.collect()
        gc.freeze()
        return problem

    for fields in channel.requests():
        answer(fields, channel, compiler, proof_problem)
