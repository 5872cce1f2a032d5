"""PyTorch's own decompositions, for the operators that libfusec does not have whole."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions
from torch._prims_common import suggest_memory_format

from fusec.nodes import aten, function_of

# Beyond those that lead to the core set of ATen.
_MORE = """
    _addmm_activation _batch_norm_no_update _batch_norm_with_update_functional addmv
    batch_norm_backward bucketize dist elu fmax fmin narrow_copy native_batch_norm native_group_norm
    permute_copy selu special_ndtr unbind_copy upsample_bicubic2d upsample_bilinear2d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d view_copy
"""


# Eager gives these a contiguous result, where tracing would follow the input's strides. The value
# says whether eager keeps channels last.
_MADE_CONTIGUOUS = {
    aten.log_sigmoid_forward.default: False,
    aten._native_batch_norm_legit.no_stats: True,
    aten._native_batch_norm_legit_functional.default: True,
    aten._native_batch_norm_legit_no_training.default: True,
}


def _on_contiguous(operator: Any, decomposition: Any, given: torch.Tensor, *more: Any) -> Any:
    form = suggest_memory_format(given) if _MADE_CONTIGUOUS[operator] else torch.contiguous_format
    if not given.is_contiguous(memory_format=form):
        return operator(given.contiguous(memory_format=form), *more)
    return decomposition(given, *more) if decomposition else NotImplemented


@functools.cache
def decompositions() -> dict[Any, Any]:
    """Random operators stay whole, so that they can be left to PyTorch."""
    more = get_decompositions([getattr(aten, name) for name in _MORE.split()])
    table = {
        operator: decomposition
        for operator, decomposition in (_core_aten_decompositions_post_autograd() | more).items()
        if function_of(operator) is None and torch.Tag.nondeterministic_seeded not in operator.tags
    }
    for operator in _MADE_CONTIGUOUS:
        table[operator] = functools.partial(_on_contiguous, operator, table.get(operator))
    return table
