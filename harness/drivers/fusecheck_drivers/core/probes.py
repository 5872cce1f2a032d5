"""Records values from inside compiled code, so that the harness can say where a fault starts.

A probe makes a value a result of its graph, which changes what is fused. So probes are placed only
in runs of their own, after a case has failed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn import Module
from torch.utils._pytree import tree_leaves

from fusecheck_drivers.core import boundary
from fusecheck_drivers.core.places import Frame
from fusecheck_drivers.core.reach import globals_of, modules_of
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.result_file import ResultFile


class Probes:
    def __init__(self, file: ResultFile, report: Report) -> None:
        self._file = file
        self._report = report
        self._seen: Counter[str] = Counter()
        self._hooks = ExitStack()
        self._hooked: set[Module] = set()
        self._taken: list[tuple[str, torch.Tensor]] = []

    def _record(self, what: str, frame: Frame | None, value: torch.Tensor) -> None:
        self._seen[what] += 1
        place = self._report.places.place(frame) if frame else {}
        name = f"probe.{what}#{self._seen[what]}"
        self._file.add(name, value, has_layout=False, path=what, **place)

    def _hook(self, name: str, module: Module) -> None:
        taken = self._taken
        what = f"the module {name} ({type(module).__name__})"

        # Dynamo traces this, and makes the list's new items results of the graph.
        def take(module: Module, arguments: Any, result: Any) -> None:
            for value in result if isinstance(result, tuple | list) else (result,):
                if isinstance(value, torch.Tensor):
                    taken.append((what, value.detach().clone()))

        self._hooked.add(module)
        self._hooks.enter_context(module.register_forward_hook(take))

    def _probe_modules(self, entry: boundary.Entry, call: Callable[[], Any]) -> Any:
        namespace = getattr(entry.function, "__globals__", {})
        roots = [(entry.name, entry.owner), *globals_of(namespace)]
        roots += [("", value) for value in tree_leaves((entry.arguments, entry.keywords))]
        for name, module in modules_of(roots):
            if module not in self._hooked:
                self._hook(name, module)
        self._taken.clear()
        result = call()
        for what, value in self._taken:
            self._record(what, None, value)
        return result

    @contextmanager
    def placed(self, kind: str) -> Iterator[None]:
        """Operations are probed by the compiler's observer, which hands them to the report."""
        self._report.probe = self._record
        with self._hooks:
            if kind == "modules":
                self._hooks.enter_context(boundary.listening(self._probe_modules))
            yield
