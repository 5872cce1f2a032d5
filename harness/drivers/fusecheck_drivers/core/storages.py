"""Gives tensors new memory in place, so that whoever holds them sees it, and views stay views.

The old memory is never written to. It may be a file of the user's, mapped in.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch

from fusecheck_drivers.core.result_file import unobserved


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether it is no more than a strided view of one storage."""
    is_ordinary = type(tensor) in (torch.Tensor, torch.nn.Parameter) and not tensor.is_nested
    return is_ordinary and tensor.layout == torch.strided and not tensor.is_quantized


def total_bytes(tensors: Iterable[torch.Tensor]) -> int:
    """Memory that several share counts once."""
    found = (tensor.untyped_storage() for tensor in tensors if is_plain(tensor))
    return sum({storage.data_ptr(): storage.nbytes() for storage in found}.values())


def rewrite(
    tensors: Iterable[torch.Tensor], change: Callable[[torch.Tensor], torch.Tensor]
) -> None:
    """`change` gets all the elements of one storage, and returns as many, or its argument."""
    sharers: dict[tuple[int, torch.dtype], dict[int, torch.Tensor]] = defaultdict(dict)
    for tensor in tensors:
        if is_plain(tensor):
            sharers[tensor.untyped_storage()._cdata, tensor.dtype][id(tensor)] = tensor
    for group in sharers.values():
        first = next(iter(group.values()))
        with unobserved(), torch.inference_mode(first.is_inference()), torch.no_grad():
            old = first.new_empty(0).set_(first.untyped_storage())
            new = change(old)
            for tensor in group.values() if new is not old else ():
                tensor.data = new.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
