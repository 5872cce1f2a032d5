"""Tells a program's patch from what a library does to itself, such as filling a cache.

A wrong guess one way costs a new process, and the other way lets a patch reach the next case.
"""

from __future__ import annotations

import ast
import functools
import re
import sys
import types
from collections.abc import Sequence
from typing import Any

from fusecheck_drivers.core.namespaces import ABSENT, Change, home_of, package_of
from fusecheck_drivers.core.places import is_user_module
from fusecheck_drivers.core.reach import is_installed_by_dynamo

_MACHINERY = ("torch._", "fusecheck_drivers.")
# Their counters move in every run, and have names that a program may use too.
_BOOKKEEPERS = ("torch._", "_frozen_importlib")
_ASSIGNS_BY_NAME = re.compile(r"\b(setattr|delattr|vars|__dict__)\b")


@functools.lru_cache(maxsize=4096)
def _attributes_assigned_in(text: str) -> frozenset[str]:
    """Of whatever object."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return frozenset()  # It never ran.
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    names = {node.attr for node in attributes if not isinstance(node.ctx, ast.Load)}
    if _ASSIGNS_BY_NAME.search(text):
        names |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
    return frozenset(names)


@functools.cache
def _globals_assigned_by(path: str | None) -> frozenset[str]:
    if not path or not path.endswith(".py"):
        return frozenset()
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            statements = re.findall(r"^\s+global\s+(.*)", file.read(), re.MULTILINE)
    except OSError:
        return frozenset()
    return frozenset(re.findall(r"\w+", " ".join(statements)))


def _is_users_code(value: Any) -> bool:
    if type(value) is functools.partial:
        return _is_users_code(value.func)
    inner = vars(value).get("__wrapped__") if type(value) is types.FunctionType else None
    return any(is_user_module(sys.modules.get(home_of(each))) for each in (value, inner))


def _is_wrapped_by_its_class(change: Change) -> bool:
    """As an optimizer wraps its `step` when the first one is made."""
    is_a_wrapper = type(change.new) is types.FunctionType and change.new.__closure__
    bases = getattr(change.where.owner, "__mro__", ()) if is_a_wrapper else ()
    return any(base.__module__ == home_of(change.new) for base in bases)


def _is_named_by(change: Change, texts: Sequence[str]) -> bool:
    if table := change.where.table:
        return change.old is not ABSENT and any(table in text for text in texts)
    is_a_submodule = change.old is ABSENT and issubclass(type(change.new), types.ModuleType)
    return not is_a_submodule and any(change.key in _attributes_assigned_in(each) for each in texts)


def _replaces_with_a_stranger(change: Change, owners_module: str) -> bool:
    """As one library does that speeds up another."""
    home = home_of(change.new)
    is_a_stranger = package_of(home) != package_of(owners_module)
    return callable(change.old) and is_a_stranger and not home.startswith(_MACHINERY)


def is_a_patch(change: Change, texts: Sequence[str]) -> bool:
    """`texts` are all of the user's sources. The user's modules must still be loaded."""
    owner = change.where.owner
    is_of_a_class = isinstance(owner, type)
    is_a_global = not is_of_a_class and not change.where.table
    if is_of_a_class and _is_wrapped_by_its_class(change):
        return False
    owners_module = str(owner.__module__ if is_of_a_class else vars(owner).get("__name__"))
    is_bookkeeping = owners_module.startswith(_BOOKKEEPERS) and not callable(change.new)
    if not is_bookkeeping and _is_named_by(change, texts):
        return True
    if is_a_global and (
        is_installed_by_dynamo(str(change.key))
        or change.key in _globals_assigned_by(vars(owner).get("__file__"))
    ):
        return False
    return _is_users_code(change.new) or _replaces_with_a_stranger(change, owners_module)
