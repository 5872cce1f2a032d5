"""PyTorch's symbolic sizes, as far as libfusec's arithmetic can express them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

import torch

Expression = Any  # of SymPy
_Result = TypeVar("_Result")

# By the name of SymPy's class.
_OPERATORS = {
    "Add": "+",
    "Mul": "*",
    "FloorDiv": "//",
    "CleanDiv": "//",
    "Mod": "%",
    "PythonMod": "%",
    "Min": "min",
    "Max": "max",
}
_IN_PYTHON: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
}


def expression_of(size: Any) -> Expression | None:
    """None for a size that is a plain number by now."""
    expression = size.node.expr if isinstance(size, torch.SymInt | torch.SymFloat) else None
    return None if expression is None or expression.is_number else expression


def _terms(expression: Expression) -> tuple[str, Sequence[Expression]] | None:
    kind = type(expression).__name__
    if kind == "Pow" and expression.exp.is_Integer and expression.exp > 0:
        return "*", [expression.base] * int(expression.exp)
    return (_OPERATORS[kind], expression.args) if kind in _OPERATORS else None


def can_compute(expression: Expression, known: Container[Expression]) -> bool:
    if expression.is_Integer or expression in known:
        return True
    terms = _terms(expression)
    return terms is not None and all(can_compute(term, known) for term in terms[1])


def compute(
    expression: Expression,
    known: dict[Expression, _Result],
    constant: Callable[[int], _Result],
    combine: Callable[[_Result, str, _Result], _Result],
) -> _Result:
    if expression.is_Integer:
        return constant(int(expression))
    terms = _terms(expression)
    if expression in known or terms is None:
        return known[expression]
    name = terms[0]
    values = (compute(term, known, constant, combine) for term in terms[1])
    return functools.reduce(lambda left, right: combine(left, name, right), values)


def evaluate(expression: Expression, known: dict[Expression, int]) -> int:
    return compute(expression, known, int, lambda left, name, right: _IN_PYTHON[name](left, right))


def examples(sizes: Sequence[Any]) -> list[int] | None:
    """Their values in the call that was traced, unless some depend on data. It adds no guard."""
    hints = [size.node.hint if isinstance(size, torch.SymInt) else size for size in sizes]
    return None if any(hint is None for hint in hints) else [int(hint) for hint in hints]


def dense_order(sizes: Sequence[int], strides: Sequence[int]) -> list[int] | None:
    """The dimensions from the innermost, if in that order the elements fill a block of memory."""
    if 0 in sizes:
        return list(reversed(range(len(sizes))))
    order = sorted(range(len(sizes)), key=lambda dim: (strides[dim], -dim))
    covered = 1
    for dim in order:
        if sizes[dim] != 1 and strides[dim] != covered:
            return None
        covered *= sizes[dim]
    return order


def example_strides(tensor: torch.Tensor) -> list[int]:
    """Strides that put the dimensions of a traced tensor in its order."""
    return examples(tensor.stride()) or list(range(tensor.dim(), 0, -1))


def fills_its_storage(tensor: torch.Tensor) -> bool:
    sizes, strides = examples(tensor.shape), examples(tensor.stride())
    if examples([tensor.storage_offset()]) != [0]:
        return False
    return sizes is None or strides is None or dense_order(sizes, strides) is not None
