"""Makes tracing give each result the strides that eager's kernel gives it.

Tracing works strides out by rules of its own, which miss the kernels' quirks, and those change
between devices and versions. So the kernel itself is asked, on small operands of the same layout.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from torch._decomp import decomposition_table
from torch._ops import OpOverload
from torch.types import py_sym_types
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import TreeSpec, tree_flatten, tree_leaves, tree_unflatten

from fusec import sizes
from fusec.nodes import aten

# Besides the pointwise ones. Each must check its operands, since it is run on made-up ones.
_DOUBTFUL = """
    _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training baddbmm channel_shuffle floor_divide index
    log_sigmoid_forward mse_loss native_batch_norm nll_loss2d_forward roll smooth_l1_loss
"""
_TAKE_INDICES = (aten.index, aten.nll_loss2d_forward)

_LONGEST = 12  # of a small operand's dimensions. The usual numbers of groups divide it.

_is_inside = ContextVar("_is_inside", default=False)


class _Layout(NamedTuple):
    shape: Sequence[int]
    strides: Sequence[int]


class _Operand(NamedTuple):
    layout: _Layout
    dtype: torch.dtype
    device: torch.device


def _layout_of(tensor: torch.Tensor) -> _Layout | None:
    """None if it depends on data, or has no strides."""
    if tensor.layout != torch.strided:
        return None
    shape, strides = sizes.examples(tensor.shape), sizes.examples(tensor.stride())
    return None if shape is None or strides is None else _Layout(tuple(shape), tuple(strides))


def _outermost_first(layout: _Layout) -> list[int]:
    """A dimension of size 1 has a place too, since PyTorch reads a memory format from it."""
    shape, strides = layout
    return sorted(range(len(shape)), key=lambda dim: (-strides[dim], shape[dim] == 1))


def _long_dims(layout: _Layout) -> list[bool]:
    return [size > 1 for size in layout.shape]


def _is_plain(layout: _Layout) -> bool:
    in_order = _outermost_first(layout) == list(range(len(layout.shape)))
    return in_order and sizes.dense_order(*layout) is not None


def _shrunk(layout: _Layout) -> _Layout:
    """It keeps the order of the strides, and where they are equal, leave a gap or overlap."""
    shape = tuple(min(size, _LONGEST) for size in layout.shape)
    smaller = {0: 0}
    covered = small_covered = 1
    for dim in reversed(_outermost_first(layout)):
        stride = layout.strides[dim]
        if stride not in smaller:
            gap = (stride > covered) - (stride < covered)
            smaller[stride] = max(small_covered + gap, max(smaller.values()) + 1)
        covered = max(covered, stride * layout.shape[dim])
        small_covered = max(small_covered, smaller[stride] * shape[dim])
    return _Layout(shape, tuple(smaller[stride] for stride in layout.strides))


def _stand_in(given: Any) -> Any:
    if isinstance(given, torch.Tensor) and (layout := _layout_of(given)):
        return _Operand(_shrunk(layout), given.dtype, given.device)
    return given.node.pytype(1) if isinstance(given, py_sym_types) else given


def _made(given: Any, value: int) -> Any:
    if not isinstance(given, _Operand):
        return given
    shape, strides = given.layout
    span = 1 + sum(size * stride for size, stride in zip(shape, strides, strict=True))
    memory = torch.full((span,), value, dtype=given.dtype, device=given.device)
    return memory.as_strided(shape, strides)


@functools.lru_cache(maxsize=4096, typed=True)
def _ask_kernel(operator: OpOverload, structure: TreeSpec, *stand_ins: Any) -> _Layout | None:
    """The layout of its first result. None if it refuses, which is for the real call to report."""
    value = 0 if operator.overloadpacket in _TAKE_INDICES else 1  # the rest may divide by it
    try:
        with _disable_current_modes():
            arguments, keywords = tree_unflatten([_made(s, value) for s in stand_ins], structure)
            return _layout_of(tree_leaves(operator(*arguments, **keywords))[0])
    except Exception:
        return None


def _reordered(result: torch.Tensor, order: Sequence[int]) -> torch.Tensor:
    back = [order.index(dim) for dim in range(len(order))]
    return result.permute(order).clone(memory_format=torch.contiguous_format).permute(back)


def _as_in_eager(result: torch.Tensor, operator: OpOverload, call: Any) -> torch.Tensor:
    traced = _layout_of(result)
    if traced is None or len(traced.shape) < 2 or 0 in traced.shape:
        return result
    leaves, structure = tree_flatten(call)
    eager = _ask_kernel(operator, structure, *map(_stand_in, leaves))
    if eager is None or _long_dims(eager) != _long_dims(traced):
        return result
    order = _outermost_first(eager)
    return result if order == _outermost_first(traced) else _reordered(result, order)


def _is_in_doubt(arguments: Sequence[Any]) -> bool:
    layouts = [_layout_of(leaf) for leaf in tree_leaves(arguments) if torch.is_tensor(leaf)]
    return None not in layouts and not all(map(_is_plain, filter(None, layouts)))


def _traced(operator: OpOverload, decomposition: Any, *arguments: Any, **keywords: Any) -> Any:
    """Calling the operator leads back here, as do the operators that it is decomposed into."""
    if _is_inside.get() or not _is_in_doubt(arguments):
        return decomposition(*arguments, **keywords) if decomposition else NotImplemented
    token = _is_inside.set(True)
    try:
        returned = operator(*arguments, **keywords)
    finally:
        _is_inside.reset(token)
    if isinstance(returned, torch.Tensor):
        return _as_in_eager(returned, operator, (arguments, keywords))
    return _as_in_eager(returned[0], operator, (arguments, keywords)), *returned[1:]


def _doubtful_operators(table: dict[Any, Any]) -> Iterator[OpOverload]:
    for operator in decomposition_table | table:
        if isinstance(operator, OpOverload) and torch.Tag.pointwise in operator.tags:
            yield operator
    for packet in (getattr(aten, name) for name in _DOUBTFUL.split()):
        yield from (getattr(packet, overload) for overload in packet.overloads())


def with_eagers_strides(table: dict[Any, Any]) -> dict[Any, Any]:
    """Adds to a table of decompositions. What the table leaves whole stays whole."""
    return table | {
        operator: functools.partial(_traced, operator, table.get(operator))
        for operator in _doubtful_operators(table)
        if not operator._schema.is_mutable
    }
