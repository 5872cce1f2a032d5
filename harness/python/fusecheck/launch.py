"""The wheel's two commands. Each replaces this process with the real program."""

from __future__ import annotations

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn


def _become(name: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", name)
    os.execv(program, [program, *sys.argv[1:]])


def fusec() -> NoReturn:
    _become("fusec")


def fusecheck() -> NoReturn:
    """The drivers run in this environment if it has PyTorch, whether or not it is activated."""
    if not os.environ.get("FUSECHECK_PYTHON") and find_spec("torch"):
        os.environ["FUSECHECK_PYTHON"] = sys.executable
    _become("fusecheck")
