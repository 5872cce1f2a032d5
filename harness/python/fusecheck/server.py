"""Has `fusecheck serve` check cases. All the judging is done there."""

from __future__ import annotations

import json
import subprocess
import tempfile
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fusecheck.launch import harness_environment, program_path

# An item of "cases" in a result file, and whether it "blocks".
Outcome = dict[str, Any]


class HarnessError(Exception):
    """fusecheck could not give a verdict."""


def command_for(suite: Path, verb: str, options: Sequence[str]) -> list[str]:
    return [program_path("fusecheck"), "-C", str(suite), verb, *options]


class Server:
    """It starts when it is first needed, and keeps its drivers warm."""

    def __init__(self, suite: Path, options: Sequence[str], start_folder: Path) -> None:
        self._command = command_for(suite, "serve", options)
        self._start_folder = start_folder
        self._environment = harness_environment()
        self._process: subprocess.Popen[str] | None = None
        self._complaint = ""

    def _start(self) -> subprocess.Popen[str]:
        self._errors = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        return subprocess.Popen(
            self._command,
            cwd=self._start_folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
        )

    def _ask(self, name: str) -> str:
        self._process = process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(name, file=process.stdin, flush=True)
        return str(process.stdout.readline())

    def check(self, name: str) -> Outcome:
        try:
            line = self._ask(name)
        except BaseException:
            # After a test's timeout, a late answer would be taken for the next case's.
            if self._process:
                self._process.terminate()
            self.close()
            raise
        if not line:
            self.close()
            raise HarnessError(self._complaint or "fusecheck ended without an answer")
        outcome: Outcome = json.loads(line)
        return outcome

    def close(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        process.communicate()
        with self._errors as errors:
            errors.seek(0)
            self._complaint = errors.read()


def describe(outcome: Outcome, with_places: bool = True) -> str:
    text = ""
    for finding in outcome.get("findings", ()):
        place = f"{finding.get('file')}:{finding['line']}: " if with_places else ""
        text += f"{place}{finding['cause']}\n{textwrap.indent(finding['detail'], '    ')}"
    text += outcome.get("diff", "")
    if "reason" in outcome:
        text += f"{outcome['reason']}\n"
    if outcome["golden"] in ("missing", "differs"):
        text += "to accept the golden that was found: pytest --fusecheck-update\n"
    return str(text).rstrip("\n")
