"""Gives operations the names that cases use: `mul` for `*`, `add` for `add_` and `+=`."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable

import torch

# Python's names for its operators, and PyTorch's second names for its operations.
_ALIASES = {
    "truediv": "div",
    "true_divide": "div",
    "divide": "div",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "multiply": "mul",
    "subtract": "sub",
    "rsub": "sub",
    "negative": "neg",
    "absolute": "abs",
    "clip": "clamp",
    "concat": "cat",
    "concatenate": "cat",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "invert": "bitwise_not",
}

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Invert: "invert",
    ast.USub: "neg",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Subscript: "getitem",
}


def operation_name(spelling: str) -> str:
    name = spelling.strip("_")
    if name[:1] in ("i", "r") and name[1:] in _OPERATORS.values():
        name = name[1:]  # The in-place and reflected operators, such as `iadd` and `__rmul__`.
    return _ALIASES.get(name, name)


@functools.cache
def _functions_by_letters() -> dict[str, str]:
    public = (name for name in dir(torch.nn.functional) if name.islower() and name[0] != "_")
    return {name.replace("_", ""): name.rstrip("_") for name in public}


def _layer_operation(class_name: str) -> str | None:
    """Returns the function behind a layer of torch.nn, such as `layer_norm` for `LayerNorm`."""
    letters = class_name.lower()
    for suffix in ("", "1d", "2d", "3d", "loss"):
        if name := _functions_by_letters().get(letters.removesuffix(suffix)):
            return name
    return None


def _named_operation(identifier: str) -> str | None:
    if isinstance(getattr(torch.nn, identifier, None), type):
        return _layer_operation(identifier)
    # A look in the dictionary does not import PyTorch's lazy submodules.
    functions = (vars(torch).get(identifier), vars(torch.nn.functional).get(identifier))
    if any(callable(found) for found in functions) or hasattr(torch.Tensor, identifier):
        return operation_name(identifier)
    return None


def _spelt_at(node: ast.AST) -> str | None:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return "setitem"
    if type(node) in _OPERATORS:
        return operation_name(_OPERATORS[type(node)])
    if isinstance(node, ast.Attribute):
        return _named_operation(node.attr)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return _named_operation(node.func.id)
    return None


def operations_in(sources: Iterable[str]) -> set[str]:
    """Finds the operations that source texts spell.

    Watching them run instead would need a torch function mode, which changes what Dynamo traces.
    """
    names: set[str] = set()
    for source in sources:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            continue  # Running it reports that.
        names.update(filter(None, map(_spelt_at, ast.walk(tree))))
    return names
