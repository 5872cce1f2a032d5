"""TorchScript's logs: its optimised graphs for `logs`, and PYTORCH_JIT_LOG_LEVEL for `dump`."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request, SettingError

_STANDARD_ERROR = 2
_NAMES = ("autodiff", "fusion")


class Logs:
    def __init__(self, request: Request, report: Report) -> None:
        self._report = report
        self._dump = request.dump
        self._enabled = {name.strip() for name in request.logs.split(",") if request.logs}
        if unknown := sorted(self._enabled.difference(_NAMES)):
            raise SettingError(f"TorchScript has no log '{unknown[0]}', only {', '.join(_NAMES)}")

    def graph(self, name: str, graph: Any) -> None:
        if name in self._enabled:
            self._report.log(str(graph))

    @contextmanager
    def passes_dumped(self) -> Iterator[None]:
        """The passes are C++, and write straight to the descriptor."""
        if not self._dump:
            yield
            return
        sys.stderr.flush()
        saved = os.dup(_STANDARD_ERROR)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as captured:
            os.dup2(captured.fileno(), _STANDARD_ERROR)
            torch._C._jit_set_logging_option(self._dump)
            try:
                yield
            finally:
                torch._C._jit_set_logging_option("")
                os.dup2(saved, _STANDARD_ERROR)
                os.close(saved)
                captured.seek(0)
                if text := captured.read():
                    self._report.log(text)
