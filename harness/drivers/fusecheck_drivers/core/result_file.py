"""Writes the `result_file` of docs/protocol.md, a tensor at a time, so that none is held in memory.

Equal bytes are stored once. So state that a call leaves alone costs no room, and the harness sees
at a glance that it is unchanged.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import torch
from torch.utils._python_dispatch import _disable_current_modes

from fusecheck_drivers.core import tensor_file

_MOST_DIMENSIONS = 8
_LONG_DOUBLES = {"g": "float64", "G": "complex128"}  # PyTorch has nothing longer.


@contextmanager
def unobserved() -> Iterator[None]:
    """Keeps the driver's own work on tensors out of the program's modes and its autograd graph."""
    with _disable_current_modes(), torch._C.DisableTorchFunction(), torch.no_grad():
        yield


def as_tensor(value: Any) -> torch.Tensor:
    """Of a tensor, a Python number or a NumPy array."""
    if isinstance(value, torch.Tensor):
        return value
    if type(value) in (bool, int, float, complex):
        dtypes = {bool: torch.bool, int: torch.int64, float: torch.float64}
        return torch.tensor(value, dtype=dtypes.get(type(value), torch.complex128), device="cpu")
    if not hasattr(value, "dtype"):  # A subclass of a number, such as an IntEnum.
        return as_tensor(int(value) if isinstance(value, int) else float(value))
    dtype = _LONG_DOUBLES.get(value.dtype.char, value.dtype.newbyteorder("="))
    return torch.as_tensor(value.astype(dtype, order="C"), device="cpu")


def _is_ordinary(tensor: torch.Tensor) -> bool:
    is_wrapper = hasattr(tensor, "__tensor_flatten__")
    return tensor.layout == torch.strided and not (is_wrapper or tensor.is_nested)


def _storable(tensor: torch.Tensor) -> torch.Tensor:
    """The values, as a contiguous tensor on the CPU of a dtype and a rank that a file can hold."""
    if hasattr(tensor, "__tensor_flatten__"):
        parts = (getattr(tensor, name) for name in tensor.__tensor_flatten__()[0])
        tensors = (part for part in parts if isinstance(part, torch.Tensor))
        return torch.cat([_storable(part).flatten() for part in tensors])
    if tensor.is_nested:
        tensor = tensor.to_padded_tensor(0)
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.detach().to_dense()
    if tensor.dtype not in tensor_file.DTYPE_CODES:
        tensor = tensor.view(torch.uint8 if tensor.itemsize == 1 else torch.uint16)
    if tensor.ndim > _MOST_DIMENSIONS:
        tensor = tensor.flatten(_MOST_DIMENSIONS - 1)
    return tensor.resolve_conj().resolve_neg().cpu().contiguous()


def _facts_of(value: Any, stored: torch.Tensor, has_layout: bool) -> dict[str, Any]:
    """What is true of the value, and not of its bytes in the file."""
    if not isinstance(value, torch.Tensor):
        return {}
    if not _is_ordinary(value) or (value.dtype, value.shape) != (stored.dtype, stored.shape):
        shape = "nested" if value.is_nested else list(value.shape)
        return {"form": f"{value.layout} {value.dtype}{shape}".replace("torch.", "")}
    return {"strides": list(value.stride()), "address": value.data_ptr()} if has_layout else {}


class ResultFile:
    def __init__(self, file: BinaryIO, narrows: bool = False) -> None:
        """If it `narrows`, results of float64 are stored as float32, in half the room."""
        self._file = file
        self._narrows = narrows
        self._stored: dict[tuple[Any, ...], str] = {}
        self._results: list[dict[str, Any]] = []

    def _store(self, tensor: torch.Tensor) -> str:
        digest = hashlib.sha1(tensor_file.bytes_of(tensor), usedforsecurity=False).digest()
        key = (digest, tensor.dtype, tensor.shape)
        if key not in self._stored:
            self._stored[key] = str(len(self._stored))
            tensor_file.append_tensor(self._file, self._stored[key], tensor)
        return self._stored[key]

    def store(self, value: Any) -> str:
        """Returns the name that the value, as it is now, is stored under."""
        with unobserved():
            return self._store(_storable(as_tensor(value)))

    def add(self, name: str, value: Any, has_layout: bool, **more: Any) -> str:
        """Stores the value, and lists it as a result with those of `more` that are set."""
        with unobserved():
            tensor = _storable(as_tensor(value))
            is_narrowed = self._narrows and tensor.dtype == torch.float64 and tensor.ndim > 0
            data = self._store(tensor.float() if is_narrowed else tensor)
            facts = _facts_of(value, tensor, has_layout)
        given = {key: fact for key, fact in more.items() if fact}
        self._results.append({"name": name, "data": data, **facts, **given})
        return data

    def finish(self) -> None:
        listing = json.dumps(self._results, ensure_ascii=False)
        printable = listing.encode(errors="replace").decode().replace("\\u0000", "?")
        tensor_file.append_metadata(self._file, {"results": printable})
