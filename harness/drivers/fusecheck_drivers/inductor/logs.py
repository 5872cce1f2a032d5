"""Turns on the records that a case's `logs` names, and sends them as events, not to stderr."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from torch._logging import _internal as torch_logs

from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import SettingError

# fusec's names for what TORCH_LOGS also has, so that one case serves both.
_ALIASES = {"capture": "dynamo", "codegen": "inductor", "autodiff": "aot_graphs"}


class _Forwarder(logging.Handler):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report.log(record.getMessage())


def _translate(settings: str) -> str:
    translated = re.sub(r"[\w.]+", lambda name: _ALIASES.get(name[0], name[0]), settings)
    for setting in translated.split(",") if translated else ():
        try:
            torch_logs._parse_log_settings(setting)
        except ValueError:
            raise SettingError(f"TORCH_LOGS has no '{setting.strip()}'") from None
    return translated


def _apply(settings: str) -> None:
    # A program's `set_logs` edits the parsed settings in place, inside their cache.
    torch_logs._parse_log_settings.cache_clear()
    parsed = torch_logs._parse_log_settings(settings) if settings else torch_logs.LogState()
    torch_logs._set_log_state(parsed)
    torch_logs._init_logs()


@contextmanager
def logs_forwarded(settings: str, report: Report) -> Iterator[None]:
    _apply(_translate(settings))
    forwarder = _Forwarder(report)
    loggers = [logging.getLogger(name) for name in torch_logs.log_registry.get_log_qnames()]
    for logger in loggers:
        torch_logs._clear_handlers(logger)
        logger.addHandler(forwarder)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(forwarder)
        _apply("")
