"""The wheel's two commands. Each replaces this process with the real program."""

from __future__ import annotations

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn

HOME = os.path.dirname(__file__)


def program_path(name: str) -> str:
    return os.path.join(HOME, "bin", name)


def harness_environment() -> dict[str, str]:
    """The drivers run in this environment if it has PyTorch, whether or not it is activated."""
    is_chosen = os.environ.get("FUSECHECK_PYTHON") or not find_spec("torch")
    return {**os.environ, **({} if is_chosen else {"FUSECHECK_PYTHON": sys.executable})}


def _become(name: str, environment: dict[str, str]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(program_path(name), [program_path(name), *sys.argv[1:]], environment)


def fusec() -> NoReturn:
    _become("fusec", dict(os.environ))


def fusecheck() -> NoReturn:
    _become("fusecheck", harness_environment())
