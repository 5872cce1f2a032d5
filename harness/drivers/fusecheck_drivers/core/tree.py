"""Makes a program import the user's code from one checkout, and proves that it did.

PYTHONPATH or an editable install may lead to the working tree, and a side that took its code from
there would be compared with itself.
"""

from __future__ import annotations

import functools
import importlib.metadata
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlparse

from fusecheck_drivers.core.places import is_user_file
from fusecheck_drivers.core.request import SettingError, Tree

_OWN_PACKAGES = {"fusec", "fusecheck", "fusecheck_drivers"}


def _is_astray(tree: Tree, path: str | None) -> bool:
    """A virtual environment inside the working tree is no part of it."""
    if not path or not os.path.isabs(path) or not is_user_file(os.path.join(path, "x.py")):
        return False
    if Path(path).is_relative_to(tree.root):
        return False  # It may be a link that the suite's `share` asked for.
    real = Path(os.path.realpath(path))
    return real.is_relative_to(tree.instead_of) and not real.is_relative_to(tree.root)


def _moved(tree: Tree, path: str) -> str:
    if not _is_astray(tree, path):
        return path
    return os.path.join(tree.root, os.path.relpath(os.path.realpath(path), tree.instead_of))


class _Redirection:
    """Asks the other finders, and looks again in the same place of the checkout."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None and not any(_is_astray(self._tree, folder) for folder in path):
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if not spec or not spec.origin or not _is_astray(self._tree, spec.origin):
            return None
        home = Path(_moved(self._tree, spec.origin))
        home = home.parent if spec.submodule_search_locations else home
        if found := PathFinder.find_spec(name, [str(home.parent)]):
            return found
        raise ModuleNotFoundError(f"this checkout has no module named '{name}'", name=name)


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
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or name.partition(".")[0] in _OWN_PACKAGES:
            continue
        if file in copies:
            raise SettingError(
                f"'{name}' came from an installed copy of this repository, which both sides share\n"
                f"uninstall {copies[file]}, or install it with `pip install -e`"
            )
        if file.startswith(tree.instead_of) and _is_astray(tree, file):
            raise SettingError(
                f"'{name}' came from the working tree, and not from this side's checkout\n"
                f"import it by name, and not from {file}"
            )


@contextmanager
def imports_confined(tree: Tree | None) -> Iterator[None]:
    """The caller restores `sys.path`."""
    if tree is None:
        yield
        return
    redirection = _Redirection(tree)
    sys.path[:] = [_moved(tree, folder) for folder in sys.path]
    sys.meta_path.insert(0, redirection)
    try:
        yield
    finally:
        sys.meta_path.remove(redirection)
