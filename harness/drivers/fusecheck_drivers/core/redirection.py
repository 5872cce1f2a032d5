"""Leads imports from the user's working tree to the same place in a checkout.

PYTHONPATH or an editable install may lead to the working tree, and a side that took its code from
there would be compared with itself. Commands load this file too, so it needs only Python itself.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import ModuleType

_DRIVERS_HOME = os.path.realpath(os.path.join(__file__, "../../.."))
_STANDARD_LIBRARY = os.path.realpath(os.path.dirname(os.__file__))


def _is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _is_a_librarys(path: str) -> bool:
    """A virtual environment inside the working tree is no part of it."""
    is_installed = bool({"site-packages", "dist-packages"}.intersection(path.split(os.sep)))
    return is_installed or _is_within(path, _STANDARD_LIBRARY) or _is_within(path, _DRIVERS_HOME)


class Redirection:
    """A finder that asks the others, and moves what they find."""

    is_redirection = True

    def __init__(self, root: str, instead_of: str) -> None:
        self._root = root
        self._instead_of = instead_of

    def is_astray(self, path: str) -> bool:
        # Below the root, a link that leads out is one that the suite's `share` asked for.
        if not os.path.isabs(path) or _is_within(path, self._root):
            return False
        real = os.path.realpath(path)
        is_outside = not _is_within(real, self._instead_of) or _is_within(real, self._root)
        return not is_outside and not _is_a_librarys(real)

    def _moved(self, path: str) -> str:
        if not self.is_astray(path):
            return path
        way = os.path.relpath(os.path.realpath(path), self._instead_of)
        return os.path.normpath(os.path.join(self._root, way))

    def install(self) -> None:
        sys.path[:] = map(self._moved, sys.path)
        sys.meta_path.insert(0, self)

    def _find_moved(self, name: str, origin: str, is_package: bool) -> ModuleSpec:
        """The checkout may have as a module what is a package now, or the reverse."""
        if os.path.exists(origin):
            spec = spec_from_file_location(name, origin)
        else:
            home = os.path.dirname(origin) if is_package else origin
            spec = PathFinder.find_spec(name, [os.path.dirname(home)])
        if spec is None:
            raise ModuleNotFoundError(f"this checkout has no module named '{name}'", name=name)
        return spec

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if not hasattr(finder, "is_redirection"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin and self.is_astray(spec.origin):
            is_package = spec.submodule_search_locations is not None
            return self._find_moved(name, self._moved(spec.origin), is_package)
        return spec
