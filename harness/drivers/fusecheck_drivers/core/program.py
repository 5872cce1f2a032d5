"""Runs a case's program as a fresh module, and forgets it and the user's imports afterwards."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import linecache
import os
import sys
import types
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fusecheck_drivers.core.places import is_user_module
from fusecheck_drivers.core.request import Request, SettingError


def _assigned_name(statement: ast.Assign | ast.AnnAssign) -> str | None:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    if len(targets) == 1 and isinstance(targets[0], ast.Name) and statement.value:
        return targets[0].id
    return None


def _literal(name: str, text: str, place: ast.AST) -> ast.expr:
    try:
        value = ast.parse(text.strip(), mode="eval").body
        ast.literal_eval(value)
    except (SyntaxError, ValueError):
        raise SettingError(f"the value of {name} is not a Python literal: {text}") from None
    for node in ast.walk(value):
        ast.copy_location(node, place)
    return value


def compile_program(text: str, file: str, params: Mapping[str, str]) -> types.CodeType:
    """Each of `params` replaces the first top-level assignment to its name. No line moves."""
    tree = ast.parse(text, file)
    unused = dict(params)
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            name = _assigned_name(statement)
            if name is not None and name in unused:
                statement.value = _literal(name, unused.pop(name), statement)
    if unused:
        raise SettingError(f"the program has no top-level `{next(iter(unused))} = ...`")
    return compile(tree, file, "exec", dont_inherit=True)


class Program:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._modules_before = set(sys.modules) - request.modules
        # A source file's `if __name__ == "__main__":` is for when it runs as a script.
        self.module = types.ModuleType("__program__" if request.calls else "__main__")
        self.module.__file__ = os.path.abspath(
            os.path.join(request.folder, os.path.basename(request.file))
        )

    def run(self) -> None:
        request = self._request
        exec(compile_program(request.program, request.file, request.params), vars(self.module))

    def imported_modules(self) -> dict[str, types.ModuleType]:
        """The user's own modules that were imported since this program was made."""
        names = sys.modules.keys() - self._modules_before - {self.module.__name__}
        return {name: sys.modules[name] for name in names if is_user_module(sys.modules[name])}

    def sources(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each text of the user's, with the globals that it ran in."""
        for text in (self._request.program, *self._request.calls):
            yield text, vars(self.module)
        for module in self.imported_modules().values():
            if path := vars(module).get("__file__"):
                yield "".join(linecache.getlines(path)), vars(module)


@contextmanager
def fresh_program(request: Request) -> Iterator[Program]:
    program = Program(request)
    name = program.module.__name__
    displaced = sys.modules.get(name)
    search_path, arguments = sys.path[:], sys.argv

    sys.modules[name] = program.module
    sys.path.insert(0, os.path.abspath(request.folder))
    sys.path.extend(request.import_path)
    sys.argv = [request.file]
    importlib.invalidate_caches()
    # Tracebacks and TorchScript find the text here. Without a time, an entry is never stale.
    text = importlib.util.decode_source(request.program.encode())
    lines = [line + "\n" for line in text.split("\n")]
    linecache.cache[request.file] = (len(text), None, lines, request.file)
    try:
        yield program
    finally:
        for imported in program.imported_modules():
            del sys.modules[imported]
        sys.modules.pop(name, None)
        if displaced is not None:
            sys.modules[name] = displaced
        sys.path[:] = search_path
        sys.argv = arguments
        linecache.clearcache()
