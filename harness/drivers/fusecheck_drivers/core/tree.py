"""Makes a program import the user's code from one checkout, and proves that it did."""

from __future__ import annotations

import functools
import importlib.metadata
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlparse

from fusecheck_drivers.core.redirection import Redirection
from fusecheck_drivers.core.request import SettingError, Tree

_OWN_PACKAGES = {"fusec", "fusecheck", "fusecheck_drivers"}


@functools.cache
def _installed_copies(source: str) -> dict[str, str]:
    """The files that pip copied out of that tree, each with its distribution's name."""
    copies = {}
    for distribution in importlib.metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        folder = Path(os.path.realpath(unquote(urlparse(origin.get("url", "")).path) or os.sep))
        is_copy = "dir_info" in origin and not origin["dir_info"].get("editable")
        if is_copy and folder.is_relative_to(source):
            for file in distribution.files or ():
                copies[str(distribution.locate_file(file))] = distribution.name
    return copies


def prove_confinement(tree: Tree) -> None:
    copies = _installed_copies(tree.instead_of)
    redirection = Redirection(tree.root, tree.instead_of)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or name.partition(".")[0] in _OWN_PACKAGES:
            continue
        if file in copies:
            raise SettingError(
                f"'{name}' came from an installed copy of this repository, which both sides share\n"
                f"uninstall {copies[file]}, or install it with `pip install -e`"
            )
        if file.startswith(tree.instead_of) and redirection.is_astray(file):
            raise SettingError(
                f"'{name}' came from the working tree, and not from this side's checkout\n"
                f"import it by name, and not from {file}"
            )


@contextmanager
def imports_confined(tree: Tree | None) -> Iterator[None]:
    """The caller restores `sys.path`. A case's own PYTHONPATH may have hidden `startup`."""
    if tree is None:
        yield
        return
    redirection = Redirection(tree.root, tree.instead_of)
    redirection.install()
    try:
        yield
    finally:
        sys.meta_path.remove(redirection)
