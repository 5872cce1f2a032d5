"""The `fusecheck` fixture, which writes a suite of one case for each check."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest

from fusecheck import hosting
from fusecheck.server import HarnessError, Outcome, Server, describe

_CASE = "check"
_GOLDENS = "fusecheck_golden"


def _modules_under_test(test_module: object) -> list[str]:
    """Those that the model's state may be in. The driver picks the user's from among them."""

    def is_other_test(module: object) -> bool:
        is_rewritten = "@pytest_ar" in getattr(module, "__dict__", {})
        return is_rewritten and module is not test_module

    return [
        name
        for name, module in list(sys.modules.items())
        if not is_other_test(module) and name.partition(".")[0] not in ("fusecheck", "__main__")
    ]


class Checker:
    def __init__(self, request: pytest.FixtureRequest, proofs: Path) -> None:
        self._request = request
        self._proofs = proofs
        self._goldens_used = 0

    def _next_golden(self) -> Path:
        """Its path below the folder of a backend."""
        self._goldens_used += 1
        test = self._request.node.nodeid.partition("::")[2].replace("::", ".")
        suffix = f"#{self._goldens_used}" if self._goldens_used > 1 else ""
        return Path(self._request.path.stem, f"{quote(test, safe='[]=,')}{suffix}.log")

    def _judge(self, subject: Any, case: dict[str, Any], suite: Path) -> Outcome:
        settings = {"driver": "torch", "drivers": {"torch": {"command": hosting.RELAY}}}
        (suite / "cases").mkdir()
        for name, content in ("fusecheck.yaml", settings), (f"cases/{_CASE}.yaml", case):
            text = json.dumps(content, ensure_ascii=False, default=list)
            (suite / name).write_text(text, encoding="utf-8")
        updates = self._request.config.getoption("fusecheck_update")
        server = Server(suite, ["--update"] if updates else [], suite)
        with hosting.hosted(subject, suite):
            try:
                return server.check(_CASE)
            finally:
                server.close()

    def _judge_with_golden(self, subject: Any, case: dict[str, Any], suite: Path) -> Outcome:
        home, name = self._request.path.with_name(_GOLDENS), self._next_golden()
        for folder in home.glob("*/"):
            if (folder / name).exists():
                (suite / "golden" / folder.name).mkdir(parents=True)
                shutil.copy(folder / name, suite / "golden" / folder.name / f"{_CASE}.log")
        outcome = self._judge(subject, case, suite)
        if "golden_file" not in outcome:
            return outcome
        lent = Path(outcome["golden_file"])
        own = home / lent.parent.name / name
        if outcome["golden"] == "written":
            own.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(suite / lent, own)
        renamed: Outcome = json.loads(
            json.dumps(outcome).replace(str(lent), json.dumps(str(own))[1:-1])
        )
        return renamed

    def check(
        self,
        model: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        backend: str = "inductor",
        expect: Mapping[str, Any] | None = None,
        golden: bool = True,
    ) -> None:
        """Compiles the model, and judges one call of it as a case would. The model is not changed.

        `expect` has the keys of a case's. A failure fails the test.
        """
        __tracebackhide__ = True
        if not isinstance(args, tuple | list):
            raise TypeError(f"args must be a tuple, such as (x,), and not a {type(args).__name__}")
        if not isinstance(backend, str):
            raise TypeError("backend must be a name, or 'module:function'")
        guest = hosting.guest_module()
        subject = guest.Subject(
            model,
            tuple(args),
            dict(kwargs or {}),
            hosting.current_modes(),
            _modules_under_test(self._request.module),
            str(self._request.path.parent),
            self._proofs,
        )
        case = {"program": guest.PROGRAM, "calls": [guest.CALL], "backend": backend}
        case |= {"expect": dict(expect or {}), "golden": bool(golden)}
        judge = self._judge_with_golden if golden else self._judge
        with tempfile.TemporaryDirectory() as suite:
            try:
                outcome = judge(subject, case, Path(suite))
            except HarnessError as error:
                pytest.fail(str(error))
        if outcome["verdict"] != "pass":
            pytest.fail(describe(outcome, with_places=False).replace(f"{suite}/", ""))
