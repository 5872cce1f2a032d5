"""The cases of a suite, as pytest's files and items."""

from __future__ import annotations

import functools
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from fusecheck.server import HarnessError, Server, command_for, describe

_MARKS = ("fusecheck.yaml", "fusecheck.yml", "golden")


class Suite:
    def __init__(self, folder: Path, target: Sequence[str], server: Server) -> None:
        self.server = server
        self._folder = folder
        self._target = target
        self.is_marked = any((folder / mark).exists() for mark in _MARKS)

    @functools.cached_property
    def _listing(self) -> subprocess.CompletedProcess[str]:
        command = command_for(self._folder, "list", self._target)
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    @functools.cached_property
    def _names_by_stem(self) -> dict[str, list[str]]:
        """A file's own name may have a bracket too, so each one could open the variant."""
        names = defaultdict(list)
        for name in self._listing.stdout.split("\n"):
            ends = (at for at, letter in enumerate(name) if letter == "[" and name.endswith("]"))
            for end in *ends, len(name):
                names[name[:end]].append(name)
        return names

    def is_ours(self) -> bool:
        """Other tools have folders named `cases` too, and every project gets this plugin."""
        if self.is_marked:
            return True
        faults = [line for line in self._listing.stderr.split("\n") if line[:1].strip()]
        return self._listing.stdout.count("\n") > len(faults)

    def names_in(self, path: Path) -> list[str]:
        if not self._listing.stdout:
            raise HarnessError(self._listing.stderr)
        stem = path.relative_to(self._folder / "cases").with_suffix("").as_posix()
        return list(dict.fromkeys(self._names_by_stem[stem]))


class CaseFile(pytest.File):
    def __init__(self, *, suite: Suite, **settings: Any) -> None:
        super().__init__(**settings)
        self.suite = suite

    def collect(self) -> Iterator[pytest.Item]:
        try:
            names = self.suite.names_in(self.path)
        except HarnessError as error:
            raise self.CollectError(str(error)) from None
        for name in names:
            yield CaseItem.from_parent(self, name=name, suite=self.suite)


class CaseItem(pytest.Item):
    def __init__(self, *, suite: Suite, **settings: Any) -> None:
        super().__init__(**settings)
        self._suite = suite

    def runtest(self) -> None:
        try:
            outcome = self._suite.server.check(self.name)
        except HarnessError as error:
            pytest.fail(str(error), pytrace=False)
        if outcome["blocks"]:
            pytest.fail(describe(outcome), pytrace=False)
        if outcome["verdict"] == "skip":
            pytest.skip(outcome.get("reason", ""))
        if outcome["verdict"] not in ("pass", "flaky"):
            pytest.xfail(outcome.get("reason", ""))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
