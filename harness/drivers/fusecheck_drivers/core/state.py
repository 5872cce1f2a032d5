"""A program's state: the tensors and arrays that outlive a call, wherever they are kept.

They are found from the program's globals, from the modules that it imported, and from whatever was
seen to go into compiled code, which covers a model that only a running function holds.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn import Module, Parameter
from torch.optim import Optimizer

from fusecheck_drivers.core.places import is_user_module
from fusecheck_drivers.core.program import Program
from fusecheck_drivers.core.reach import Reached, globals_of, reach

_WITHOUT_MODELS = frozenset({"torch", "torchgen", "functorch", "numpy", "sympy", "mpmath"})


def _holds_weights(kind: type, value: Any) -> bool:
    if issubclass(kind, Module):
        return next(value.parameters(), None) is not None
    return issubclass(kind, Optimizer) or (issubclass(kind, torch.Tensor) and value.requires_grad)


def _weights_in_packages() -> Iterator[tuple[str, Any]]:
    """The models that installed packages keep in their globals."""
    for name, module in sorted(sys.modules.items()):
        package = name.partition(".")[0]
        if package in _WITHOUT_MODELS or package in sys.stdlib_module_names:
            continue
        for key, value in list(getattr(module, "__dict__", {}).items()):
            if _holds_weights(type(value), value) and not is_user_module(module):
                yield f"{name}.{key}", value


class State:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._witnessed: dict[int, tuple[str, Any]] = {}
        self._named: dict[int, tuple[str, torch.Tensor]] = {}
        self.is_partly_in_a_package = False  # That part will still be there in the next run.

    def witness(self, name: str, value: Any) -> None:
        """Keeps something that went into compiled code, unless it is a mere batch of data."""
        is_batch = isinstance(value, torch.Tensor) and not (value.is_leaf and value.requires_grad)
        if not is_batch:
            self._witnessed.setdefault(id(value), (name, value))

    def add_input(self, name: str, tensor: torch.Tensor) -> None:
        self._named[id(tensor)] = name, tensor

    def parameter_bytes(self) -> int:
        return sum(tensor.numel() * tensor.itemsize for _, tensor in self._named.values())

    def _roots(self) -> Iterator[tuple[str, Any]]:
        yield from globals_of(vars(self._program.module))
        yield from sorted(self._program.imported_modules().items())
        for root in _weights_in_packages():
            self.is_partly_in_a_package = True
            yield root

    def find(self) -> dict[str, Reached]:
        """A parameter keeps its first name. Each `.grad` comes after its tensor."""
        names = {key: name for key, (name, _) in self._named.items()}
        found = {name: Reached(tensor) for name, tensor in self._named.values()}
        state = {}
        found |= reach(self._roots(), names, self._witnessed.values())
        for name, (value, hold) in found.items():
            state[name] = Reached(value, hold)
            if isinstance(value, Parameter):
                self._named.setdefault(id(value), (name, value))
            if isinstance(value, torch.Tensor) and value.is_leaf and value.grad is not None:
                state[f"{name}.grad"] = Reached(value.grad, hold)
        return state


def tensors_of(found: dict[str, Reached]) -> dict[str, torch.Tensor]:
    return {name: value for name, (value, _) in found.items() if isinstance(value, torch.Tensor)}
