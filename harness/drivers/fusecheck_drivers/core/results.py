"""Takes a call's result apart, as "Results" in docs/protocol.md lays down."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

import torch

Output: TypeAlias = torch.Tensor | bool | int | float | complex

_PRINTED_AS_THEY_ARE = (str, bytes, range, type(None), torch.dtype, torch.device)


def flatten(value: Any) -> tuple[str, list[Output]]:
    """Returns the result's structure and its outputs."""
    outputs: list[Output] = []
    return _describe(value, outputs), outputs


def _describe(value: Any, outputs: list[Output]) -> str:
    if isinstance(value, torch.Tensor) and value.is_meta:
        return repr(value)
    if isinstance(value, int) and value.bit_length() > 63:
        return hex(value)
    if isinstance(value, set | frozenset) and all(type(item) in (int, str) for item in value):
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    if isinstance(value, Output):
        outputs.append(value)
        return "T" if isinstance(value, torch.Tensor) else "N"
    if isinstance(value, tuple | list):
        items = ", ".join(_describe(item, outputs) for item in value)
        if isinstance(value, list):
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, Mapping):
        pairs = (f"{key!r}: {_describe(item, outputs)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value) if hasattr(value, field.name))
        pairs = (f"{name}={_describe(getattr(value, name), outputs)}" for name in names)
        return f"{type(value).__name__}({', '.join(pairs)})"
    if isinstance(value, _PRINTED_AS_THEY_ARE):
        return repr(value)
    return f"<{type(value).__name__}>"
