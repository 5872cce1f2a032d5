"""PyTorch's own decompositions, for the operators that libfusec does not have whole."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions

from fusec import sizes
from fusec.nodes import aten, function_of
from fusec.strides import with_eagers_strides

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
    return with_eagers_strides(table)
