"""Reads and writes safetensors files with PyTorch alone, so a user's Python needs nothing more."""

from __future__ import annotations

import ctypes
import json
import struct
from collections.abc import Mapping
from pathlib import Path

import torch

_DTYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "I64": torch.int64,
    "I32": torch.int32,
    "BOOL": torch.bool,
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_HEADER_LENGTH = struct.Struct("<Q")


def snapshot(tensor: torch.Tensor) -> torch.Tensor:
    """Copies a tensor's values: dense, on the CPU, and widened to a dtype that the harness has."""
    tensor = tensor.detach().to_dense().resolve_conj().resolve_neg()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor)
    dtype = tensor.dtype
    if dtype not in _DTYPE_NAMES:
        dtype = torch.float32 if dtype.is_floating_point else torch.int64
    return torch.empty(tensor.shape, dtype=dtype, device="cpu").copy_(tensor)


def read_tensors(path: str) -> dict[str, torch.Tensor]:
    content = Path(path).read_bytes()
    start = _HEADER_LENGTH.size + _HEADER_LENGTH.unpack_from(content)[0]
    header = json.loads(content[_HEADER_LENGTH.size : start])
    header.pop("__metadata__", None)

    tensors = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        data = content[start + begin : start + end]
        tensor = torch.empty(entry["shape"], dtype=_DTYPES[entry["dtype"]], device="cpu")
        if len(data) != tensor.nbytes:
            raise ValueError(f"{path}: {name} has {len(data)} bytes, not {tensor.nbytes}")
        ctypes.memmove(tensor.data_ptr(), data, len(data))
        tensors[name] = tensor
    return tensors


def write_tensors(path: str, snapshots: Mapping[str, torch.Tensor]) -> None:
    header = {}
    offset = 0
    for name, tensor in snapshots.items():
        header[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": list(tensor.shape),
            "data_offsets": [offset, offset + tensor.nbytes],
        }
        offset += tensor.nbytes

    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(_HEADER_LENGTH.pack(len(text)) + text)
        for tensor in snapshots.values():
            file.write((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr()))
