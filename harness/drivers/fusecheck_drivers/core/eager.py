"""Eager mode, in which compiled functions run as written, and the proof that none was compiled."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch._dynamo.utils import counters

from fusecheck_drivers.core import boundary
from fusecheck_drivers.core.request import SettingError


def _things_compiled() -> int:
    inductor = sys.modules.get("torch._inductor.metrics")
    kernels = inductor.generated_kernel_count if inductor else 0
    return int(counters["stats"]["unique_graphs"] + kernels)


@contextmanager
def compiling_disabled() -> Iterator[None]:
    torch.compiler.reset()
    accounted_for = _things_compiled()

    def allow_for_eager(entry: boundary.Entry, call: Callable[[], Any]) -> Any:
        nonlocal accounted_for
        graphs = counters["stats"]["unique_graphs"]
        try:
            return call()
        finally:
            # Behind a shut door, Dynamo traces only for `torch.cond` and its kin.
            accounted_for += counters["stats"]["unique_graphs"] - graphs

    with boundary.shut(), boundary.listening(allow_for_eager):
        yield
    if _things_compiled() > accounted_for:
        raise SettingError(
            "the program reaches a compiler other than through torch.compile, "
            "so the compiler would be compared with itself"
        )
