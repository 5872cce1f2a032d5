"""Reads and writes safetensors with PyTorch alone, so a user's Python needs nothing more."""

from __future__ import annotations

import ctypes
import json
import struct
from pathlib import Path
from typing import Any, BinaryIO

import torch

DTYPE_CODES = {
    torch.bool: "BOOL",
    torch.uint8: "U8",
    torch.uint16: "U16",
    torch.uint32: "U32",
    torch.uint64: "U64",
    torch.int8: "I8",
    torch.int16: "I16",
    torch.int32: "I32",
    torch.int64: "I64",
    torch.float8_e4m3fn: "F8_E4M3",
    torch.float8_e4m3fnuz: "F8_E4M3FNUZ",
    torch.float8_e5m2: "F8_E5M2",
    torch.float8_e5m2fnuz: "F8_E5M2FNUZ",
    torch.float8_e8m0fnu: "F8_E8M0",
    torch.float16: "F16",
    torch.bfloat16: "BF16",
    torch.float32: "F32",
    torch.float64: "F64",
    torch.complex32: "C32",
    torch.complex64: "C64",
    torch.complex128: "C128",
}
_DTYPES = {code: dtype for dtype, code in DTYPE_CODES.items()}
_HEADER_LENGTH = struct.Struct("<Q")


def bytes_of(tensor: torch.Tensor) -> memoryview:
    """The memory of a contiguous tensor on the CPU. It is valid for as long as the tensor is."""
    return memoryview((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr()))


def read_images(path: str) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    """Returns the tensors and the metadata of one or more safetensors files, laid end to end."""
    content = Path(path).read_bytes()
    tensors = {}
    metadata = {}
    position = 0
    while position < len(content):
        header_start = position + _HEADER_LENGTH.size
        start = position = header_start + _HEADER_LENGTH.unpack_from(content, position)[0]
        header = json.loads(content[header_start:start])
        metadata.update(header.pop("__metadata__", {}))
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            data = content[start + begin : start + end]
            tensor = torch.empty(entry["shape"], dtype=_DTYPES[entry["dtype"]], device="cpu")
            if len(data) != tensor.nbytes:
                raise ValueError(f"{path}: {name} has {len(data)} bytes, not {tensor.nbytes}")
            ctypes.memmove(tensor.data_ptr(), data, len(data))
            tensors[name] = tensor
            position = max(position, start + end)
    return tensors, metadata


def read_tensors(path: str) -> dict[str, torch.Tensor]:
    return read_images(path)[0]


def _write_header(file: BinaryIO, header: dict[str, Any]) -> None:
    text = json.dumps(header).encode()
    file.write(_HEADER_LENGTH.pack(len(text)) + text)


def append_tensor(file: BinaryIO, name: str, tensor: torch.Tensor) -> None:
    """Appends an image that holds one contiguous tensor of the CPU."""
    entry = {
        "dtype": DTYPE_CODES[tensor.dtype],
        "shape": list(tensor.shape),
        "data_offsets": [0, tensor.nbytes],
    }
    _write_header(file, {name: entry})
    file.write(bytes_of(tensor))


def append_metadata(file: BinaryIO, metadata: dict[str, str]) -> None:
    _write_header(file, {"__metadata__": metadata})
