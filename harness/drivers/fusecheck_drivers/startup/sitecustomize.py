"""Python runs this as it starts, when fusecheck compares checkouts. It makes any command or driver
import the user's code from its own side's checkout."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys


def _redirect(here: str) -> None:
    path = os.path.join(os.path.dirname(here), "core", "redirection.py")
    spec = importlib.util.spec_from_file_location("fusecheck_redirection", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.Redirection(os.environ["FUSECHECK_TREE"], os.environ["FUSECHECK_INSTEAD_OF"]).install()


def _run_the_hidden_one(here: str) -> None:
    sys.path[:] = [folder for folder in sys.path if folder != here]
    if importlib.machinery.PathFinder.find_spec(__name__):
        del sys.modules[__name__]
        importlib.import_module(__name__)


_HERE = os.path.dirname(__file__)
if "FUSECHECK_TREE" in os.environ:
    _redirect(_HERE)
_run_the_hidden_one(_HERE)
