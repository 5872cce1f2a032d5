"""PyTorch's own decompositions, for the operators that libfusec does not have whole."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions
from torch._prims_common import (
    compute_elementwise_output_logical_to_physical_perm,
    suggest_memory_format,
)

from fusec import sizes
from fusec.nodes import aten, function_of

# Beyond those that lead to the core set of ATen.
_MORE = """
    _addmm_activation _batch_norm_no_update _batch_norm_with_update_functional addmv
    batch_norm_backward bucketize dist elu fmax fmin narrow_copy native_batch_norm native_group_norm
    permute_copy selu special_ndtr unbind_copy upsample_bicubic2d upsample_bilinear2d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d view_copy
"""

# cuDNN's norm would not fuse. In inference, libfusec's has the CPU's results, which save nothing.
_MORE_ON_A_GPU = (
    aten.cudnn_batch_norm.default,
    aten.cudnn_batch_norm_backward.default,
    aten._native_batch_norm_legit_no_training.default,
    aten._native_batch_norm_legit.default,
)
_WHOLE_ON_A_GPU = (aten.baddbmm, aten.addmv, aten.mv, aten.dot, aten._addmm_activation)

# ---- Strides. Tracing does not always give eager's, so these leave it no choice. ----

_NORMS = (
    aten._native_batch_norm_legit.default,
    aten._native_batch_norm_legit.no_stats,
    aten._native_batch_norm_legit_functional.default,
    aten._native_batch_norm_legit_no_training.default,
)
_CONTIGUOUS_ON_THE_CPU = (aten.log_sigmoid_forward.default, aten.pow.Scalar)

# Like every pointwise operator that is decomposed, these are traced as several.
_TRACED_IN_PARTS = (
    aten.addcdiv.default,
    aten.clamp.Tensor,
    aten.copysign.Tensor,
    aten.div.Tensor_mode,
    aten.floor_divide.default,
    aten.logical_and.default,
    aten.logical_or.default,
    aten.logical_xor.default,
)

_Layout = Callable[[Sequence[Any]], list[Any]]


def _is_laid_out(given: Any) -> bool:
    return isinstance(given, torch.Tensor) and given.dim() > 0


def _as_a_norm_needs(arguments: Sequence[Any]) -> list[Any]:
    given, *rest = arguments
    return [given.contiguous(memory_format=suggest_memory_format(given)), *rest]


def _contiguous_on_the_cpu(arguments: Sequence[Any]) -> list[Any]:
    return [a.contiguous() if _is_laid_out(a) and a.is_cpu else a for a in arguments]


def _in_one_order(arguments: Sequence[Any]) -> list[Any]:
    """That of eager's result, which the first operand decides as far as it can."""
    operands = list(filter(_is_laid_out, arguments))
    if len(operands) < 2 or all(operand.is_contiguous() for operand in operands):
        return list(arguments)
    shape = torch.broadcast_shapes(*(operand.shape for operand in operands))
    # On the CPU, an operand of another dtype is first copied, which may change its strides.
    dtype = functools.reduce(torch.promote_types, (operand.dtype for operand in operands))
    expanded = [(given.to(dtype) if given.is_cpu else given).expand(shape) for given in operands]
    order, _ = compute_elementwise_output_logical_to_physical_perm(*expanded)
    back = [order.index(dim) for dim in range(len(order))]

    def lay_out(operand: torch.Tensor) -> torch.Tensor:
        turned = operand.expand(shape).permute(order)
        return operand if turned.is_contiguous() else turned.contiguous().permute(back)

    return [lay_out(given) if _is_laid_out(given) else given for given in arguments]


def _laid_out_first(
    operator: Any, layout: _Layout, decomposition: Any, *arguments: Any, **keywords: Any
) -> Any:
    """Calling the operator leads back here, and then there is nothing left to change."""
    shapes = (given.shape for given in arguments if _is_laid_out(given))
    depends_on_data = any(sizes.examples(shape) is None for shape in shapes)
    laid_out = arguments if depends_on_data else layout(arguments)
    if any(new is not old for new, old in zip(laid_out, arguments, strict=True)):
        return operator(*laid_out, **keywords)
    return decomposition(*arguments, **keywords) if decomposition else NotImplemented


def _with_eagers_strides(table: dict[Any, Any]) -> dict[Any, Any]:
    pointwise = [op for op in table if torch.Tag.pointwise in op.tags and not op._schema.is_mutable]
    layouts: dict[Any, _Layout] = {
        **dict.fromkeys((*pointwise, *_TRACED_IN_PARTS), _in_one_order),
        **dict.fromkeys(_NORMS, _as_a_norm_needs),
        **dict.fromkeys(_CONTIGUOUS_ON_THE_CPU, _contiguous_on_the_cpu),
    }
    return table | {
        operator: functools.partial(_laid_out_first, operator, layout, table.get(operator))
        for operator, layout in layouts.items()
    }


def _if_contiguous(decomposition: Any, given: torch.Tensor, *more: Any) -> Any:
    """In PyTorch 2.10, that of index_fill otherwise writes in place, which AOTAutograd refuses."""
    is_safe = sizes.examples(given.shape) is not None and given.is_contiguous()
    return decomposition(given, *more) if is_safe else NotImplemented


@functools.cache
def decompositions(is_for_gpu: bool) -> dict[Any, Any]:
    """Random operators stay whole, so that they can be left to PyTorch."""
    more = get_decompositions([getattr(aten, name) for name in _MORE.split()])
    table = {
        operator: decomposition
        for operator, decomposition in (_core_aten_decompositions_post_autograd() | more).items()
        if function_of(operator) is None and torch.Tag.nondeterministic_seeded not in operator.tags
    }
    for operator in aten.index_fill.int_Scalar, aten.index_fill.int_Tensor:
        table[operator] = functools.partial(_if_contiguous, table[operator])
    if is_for_gpu:
        table = {op: way for op, way in table.items() if op.overloadpacket not in _WHOLE_ON_A_GPU}
        table |= get_decompositions(_MORE_ON_A_GPU)
    return _with_eagers_strides(table)
