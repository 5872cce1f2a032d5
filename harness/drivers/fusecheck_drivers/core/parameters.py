"""Finds the parameters and buffers of a program's modules, which count as its inputs.

A tensor is named by the path that leads to it from a global, such as `block.norm.weight`. A
compiler's wrappers add nothing to a path, so an eager and a compiled run agree on every name.
"""

from __future__ import annotations

import functools
import inspect
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import torch

_WRAPPED_ATTRIBUTES = ("_orig_mod", "_torchdynamo_orig_callable", "__wrapped__")
_DEEPEST_PATH = 4  # Through holders that are not modules. Inside a module there is no limit.


def _unwrap(value: Any) -> Any:
    while True:
        if isinstance(value, torch.nn.Module):
            inner = value._modules.get("_orig_mod") if type(value._modules) is dict else None
        elif inspect.ismethod(value):
            inner = value.__self__
        elif inspect.isfunction(value):
            found = (vars(value)[name] for name in _WRAPPED_ATTRIBUTES if name in vars(value))
            inner = next(found, None)
        else:
            inner = None
        if inner is None or inner is value:
            return value
        value = inner


def _members(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        yield from ((key, item) for key, item in value.items() if isinstance(key, str | int))
    elif isinstance(value, list | tuple):
        yield from enumerate(value)
    elif isinstance(value, functools.partial):
        yield from enumerate((value.func, *value.args))
        yield from value.keywords.items()
    elif inspect.isfunction(value):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            try:
                yield name, cell.cell_contents
            except ValueError:
                continue  # The variable has no value yet.
    elif not isinstance(value, torch.Tensor | type) and not inspect.ismodule(value):
        yield from getattr(value, "__dict__", {}).items()


def _tensors_of(path: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.nn.Parameter):
        yield path, value
    elif isinstance(value, torch.nn.Module):
        for name, tensor in (*value.named_parameters(path), *value.named_buffers(path)):
            yield name.replace("._orig_mod.", "."), tensor


def module_tensors(namespace: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    found: dict[int, tuple[str, torch.Tensor]] = {}
    seen: set[int] = set()
    pending = deque((name, value, 1) for name, value in namespace.items() if name[:2] != "__")
    while pending:
        path, value, depth = pending.popleft()
        value = _unwrap(value)
        if id(value) in seen:
            continue
        seen.add(id(value))
        for name, tensor in _tensors_of(path, value):
            if not torch.nn.parameter.is_lazy(tensor) and not tensor.is_meta:
                found.setdefault(id(tensor), (name, tensor))
        if depth < _DEEPEST_PATH and not isinstance(value, torch.nn.Module):
            pending.extend((f"{path}.{key}", item, depth + 1) for key, item in _members(value))
    return dict(found.values())
