"""Tells when a program may have changed a library in a way that cannot be undone.

Patching `torch.nn.functional.gelu` is such a change, and so is defining an operator. The driver
then asks to be replaced, so that neither the case's other runs nor the next case meet it.

A patch is found by what has changed, however it was made. The source is read too, for changes that
cannot be seen from outside: to PyTorch's tables in C++, or to the data that a library keeps.
"""

from __future__ import annotations

import ast
import functools
import inspect
import re
import sys
import types
from collections.abc import Mapping, Sequence
from typing import Any

from torch.utils._config_module import ConfigModule

from fusecheck_drivers.core.blame import is_a_patch
from fusecheck_drivers.core.namespaces import Namespaces
from fusecheck_drivers.core.places import is_user_module

# Functions of libraries that add to a table of the process, or enter a mode for good.
_LASTING = re.compile(
    r"(dis)?allow_in_graph|(forbid|substitute)_in_graph|nonstrict_trace|Library|define|impl|patch"
    r"|init_process_group|set_num_interop_threads|set_default_tensor_type"
    r"|_?register_(backend|lowering|decomposition|module_.*|optimizer_.*|pytree_.*|constant)"
)
_RESTORED = ("torch.backends", "sys", "os")

LIBRARIES = Namespaces()

_GLOBALS = "<globals>"
_Path = tuple[str, ...]


def _dotted(node: ast.AST) -> _Path:
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return (*owner, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def _changed_by(node: ast.AST) -> _Path:
    """The way to what the statement changes, or to the function that it changes something with."""
    if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return _dotted(node.value)
    if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return _dotted(node.value)
    if isinstance(node, ast.Call) and _dotted(node.func) == ("setattr",) and node.args:
        return _dotted(node.args[0])
    path = _dotted(node)
    return path if path and _LASTING.fullmatch(path[-1]) else ()


def _imports(tree: ast.AST) -> dict[str, _Path]:
    """What each imported name stands for, in whichever scope."""
    paths = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                paths[alias.asname or name] = tuple(f"{package}{name}".split("."))
    return paths


@functools.lru_cache(maxsize=4096)
def _suspects(text: str) -> frozenset[_Path]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return frozenset()  # It never ran.
    imports = _imports(tree)
    paths = filter(None, map(_changed_by, ast.walk(tree)))
    return frozenset(imports.get(path[0], (_GLOBALS, path[0])) + path[1:] for path in paths)


def _is_a_librarys(path: _Path, namespace: Mapping[str, Any]) -> bool:
    is_global = path[0] == _GLOBALS
    value = namespace.get(path[1]) if is_global else sys.modules.get(path[0])
    for name in path[1 + is_global :]:
        if isinstance(value, ConfigModule):
            return False
        member = inspect.getattr_static(value, name, None)
        value = value if isinstance(member, dict) else member  # A table is its owner's.
    if isinstance(value, type | types.FunctionType):
        value = sys.modules.get(value.__module__)
    if not isinstance(value, types.ModuleType) or isinstance(value, ConfigModule):
        return False
    is_restored = any(f"{value.__name__}.".startswith(f"{name}.") for name in _RESTORED)
    return not is_restored and not is_user_module(value)


def is_left_by(sources: Sequence[tuple[str, Mapping[str, Any]]]) -> bool:
    """Each source is a text and its globals. The driver's own hooks must be gone by now."""
    texts = [text for text, _ in sources]
    is_patched = any(is_a_patch(change, texts) for change in LIBRARIES.take_changes())
    return is_patched or any(
        _is_a_librarys(path, namespace) for text, namespace in sources for path in _suspects(text)
    )
