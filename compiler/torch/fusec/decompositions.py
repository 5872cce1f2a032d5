"""PyTorch's own decompositions, for the operators that libfusec does not have whole."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions

from fusec.nodes import aten, function_of

# Beyond those that lead to the core set of ATen.
_MORE = """
    _addmm_activation _batch_norm_no_update _batch_norm_with_update_functional addmv
    batch_norm_backward bucketize dist elu fmax fmin narrow_copy native_batch_norm native_group_norm
    permute_copy selu special_ndtr unbind_copy upsample_bicubic2d upsample_bilinear2d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d view_copy
"""


@functools.cache
def decompositions() -> dict[Any, Any]:
    """Random operators stay whole, so that they can be left to PyTorch."""
    more = get_decompositions([getattr(aten, name) for name in _MORE.split()])
    return {
        operator: decomposition
        for operator, decomposition in (_core_aten_decompositions_post_autograd() | more).items()
        if function_of(operator) is None and torch.Tag.nondeterministic_seeded not in operator.tags
    }
