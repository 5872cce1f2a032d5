"""Sees what has changed in the loaded libraries: their modules, classes and tables of functions.

It keeps a shallow copy of each. A library is copied as soon as it has been imported, so a program
cannot get at it first.
"""

from __future__ import annotations

import importlib
import sys
import threading
import types
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from fusecheck_drivers.core.patch import hidden_from_dynamo, untraced
from fusecheck_drivers.core.places import is_loading_a_library, is_user_module

ABSENT: Any = object()
_IMMUTABLE_TYPE = 1 << 8  # Of a class's `__flags__`.
_UNWATCHED = ("__main__", "fusecheck_drivers", "sys")  # The driver itself sets those of `sys`.


class Namespace:
    """The attributes of `owner`, a class or a module, or else its `table` of that name."""

    __slots__ = ("_values_before", "_values_now", "before", "now", "owner", "table")

    def __init__(self, owner: Any, table: str | None, now: Mapping[Any, Any]) -> None:
        self.owner = owner
        self.table = table
        self.now = now
        self._values_now = now.values()
        self.copy()

    def copy(self) -> None:
        self.before = dict(self.now)
        self._values_before = list(self.before.values())

    def is_as_before(self) -> bool:
        """Each run asks some ten thousand, and comparing lists is the fastest way."""
        try:
            return list(self._values_now) == self._values_before
        except Exception:  # Only a value that was replaced is compared, and it may refuse.
            return False


class Change(NamedTuple):
    where: Namespace
    key: Any
    old: Any  # Either may be ABSENT.
    new: Any


def _changes_in(namespace: Namespace) -> Iterator[Change]:
    now, before = dict(namespace.now), namespace.before
    for key in [*now, *(before.keys() - now.keys())]:
        if now.get(key, ABSENT) is not before.get(key, ABSENT):
            yield Change(namespace, key, before.get(key, ABSENT), now.get(key, ABSENT))


def home_of(value: Any) -> str:
    """The name of the module whose code the value runs, whatever `functools.wraps` says."""
    while issubclass(type(value), staticmethod | classmethod | types.MethodType):
        value = value.__func__
    if type(value) is property:
        value = value.fget
    if type(value) is types.FunctionType:
        return str(value.__globals__.get("__name__"))
    is_a_definition = issubclass(type(value), type | types.BuiltinFunctionType)
    return str(getattr(value if is_a_definition else type(value), "__module__", None))


def package_of(module_name: str) -> str:
    return module_name.partition(".")[0]


def _is_a_table_of_functions(value: Any) -> bool:
    return type(value) is dict and callable(next(iter(value.values()), None))


class Namespaces:
    def __init__(self) -> None:
        self._all: dict[int, Namespace] = {}
        self._modules: dict[str, Any] = {}

    def _add(self, owner: Any, table: str | None, now: Mapping[Any, Any]) -> None:
        self._all.setdefault(id(now if table else owner), Namespace(owner, table, now))

    def _add_module(self, module: types.ModuleType, attributes: dict[str, Any]) -> None:
        self._add(module, None, attributes)
        for name, value in list(attributes.items()):
            if id(value) in self._all or str(name).startswith("__"):
                continue
            if issubclass(type(value), type) and not value.__flags__ & _IMMUTABLE_TYPE:
                self._add(value, None, vars(value))
            elif _is_a_table_of_functions(value):
                self._add(module, name, value)

    def _add_new_modules(self) -> set[str]:
        """Returns the packages that are new."""
        packages = set()
        for name, module in list(sys.modules.items()):
            if self._modules.get(name) is module:
                continue
            if not isinstance(module, types.ModuleType) or package_of(name) in _UNWATCHED:
                continue
            if not is_user_module(module):
                self._add_module(module, vars(module))
                self._modules[name] = module
                if name == package_of(name):
                    packages.add(name)
        return packages

    def _changed(self) -> list[Namespace]:
        return [namespace for namespace in self._all.values() if not namespace.is_as_before()]

    def take_changes(self) -> list[Change]:
        """Those since it was last asked."""
        changed = self._changed()
        changes = [change for namespace in changed for change in _changes_in(namespace)]
        for namespace in changed:
            namespace.copy()
        return changes

    def _after_import(self) -> None:
        """What a package patches as it is imported stays, as the package itself does."""
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or is_loading_a_library(sys._getframe()):
            return
        if packages := self._add_new_modules():
            for namespace in self._changed():
                for change in _changes_in(namespace):
                    if change.new is not ABSENT and package_of(home_of(change.new)) in packages:
                        namespace.before[change.key] = change.new

    @contextmanager
    def imports_followed(self) -> Iterator[None]:
        self._add_new_modules()
        machinery: Any = vars(importlib)["_bootstrap"]
        find_and_load = machinery._find_and_load
        after_import = untraced(self._after_import)

        @hidden_from_dynamo
        def load(name: str, importer: Any) -> Any:
            is_new = name not in sys.modules
            module = find_and_load(name, importer)
            if is_new:
                after_import()
            return module

        machinery._find_and_load = load
        try:
            yield
        finally:
            machinery._find_and_load = find_and_load
