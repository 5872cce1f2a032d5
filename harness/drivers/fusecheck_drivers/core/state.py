"""A program's state: the tensors and arrays that outlive a call, wherever they are kept.

They are found from the program's globals, from the modules that it imported, and from whatever was
seen to go into compiled code, which covers a model that only a running function holds.
"""

from __future__ import annotations

import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.nn import Module, Parameter
from torch.optim import Optimizer

from fusecheck_drivers.core.places import is_user_module
from fusecheck_drivers.core.program import Program
from fusecheck_drivers.core.reach import Hold, Reached, globals_of, is_plain, modules_of, reach

_WITHOUT_MODELS = frozenset({"torch", "torchgen", "functorch", "numpy", "sympy", "mpmath"})
_MOST_NAMESAKES = 8  # Things that go into one function in one place, in one call of the case.


def _holds_weights(kind: type, value: Any) -> bool:
    if issubclass(kind, Module):
        return next(value.parameters(), None) is not None
    return issubclass(kind, Optimizer) or (issubclass(kind, torch.Tensor) and value.requires_grad)


# By id, since a class need not be hashable. Holding the class keeps the id its own.
_weightless_kinds: dict[int, type] = {}


def _may_hold_weights(values: list[Any]) -> bool:
    """It is asked of every module several times in each run, so it remembers the usual answers."""
    if all(map(_weightless_kinds.__contains__, map(id, map(type, values)))):
        return False
    for kind in map(type, values):
        if not issubclass(kind, Module | Optimizer | torch.Tensor):
            _weightless_kinds[id(kind)] = kind
    return True


def _weights_in_packages() -> Iterator[tuple[str, Any]]:
    """The models that installed packages keep in their globals."""
    for name, module in sorted(sys.modules.items()):
        package = name.partition(".")[0]
        if package in _WITHOUT_MODELS or package in sys.stdlib_module_names:
            continue
        attributes = getattr(module, "__dict__", {})
        if is_user_module(module) or not _may_hold_weights(list(attributes.values())):
            continue
        for key, value in list(attributes.items()):
            if _holds_weights(type(value), value):
                yield f"{name}.{key}", value


def _is_mere_data(value: Any) -> bool:
    is_batch = isinstance(value, torch.Tensor) and not (value.is_leaf and value.requires_grad)
    return is_batch or is_plain(value)


def is_witnessed(name: str) -> bool:
    """Whether this part of the state is known only from having gone into compiled code."""
    return name.startswith("<")


class State:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._witnessed: dict[int, tuple[str, Reached]] = {}
        self._taken_names: set[str] = set()
        self._entries: Counter[str] = Counter()
        self._entries_before_call: Counter[str] = Counter()
        self._namesakes: Counter[str] = Counter()
        self._named: dict[int, tuple[str, torch.Tensor]] = {}
        self.is_partly_in_a_package = False  # That part will still be there in the next run.

    def begin_call(self) -> None:
        self._entries_before_call = self._entries.copy()
        self._namesakes.clear()

    def witness(self, function: str, given: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
        """Keeps what goes into one call of a compiled function, and returns what is new of it.

        Another run may loop less often, and threads come in no steady order. So only what goes
        into a function's first call on the main thread has to be in every run.
        """
        is_in_order = threading.current_thread() is threading.main_thread()
        self._entries[function] += is_in_order
        is_first = self._entries[function] == self._entries_before_call[function] + 1
        hold = Hold.USERS if is_in_order and is_first else Hold.OPTIONAL
        newcomers = []
        for way, value in given:
            if _is_mere_data(value) or id(value) in self._witnessed:
                continue
            if name := self._free_name(function, way, is_in_order):
                self._witnessed[id(value)] = name, Reached(value, hold)
                newcomers.append((name, value))
        return newcomers

    def _free_name(self, function: str, way: str, is_in_order: bool) -> str | None:
        name = f"<{function}>{way}"
        self._namesakes[name] += 1
        if name not in self._taken_names:
            self._taken_names.add(name)
            return name
        has_room = is_in_order and self._namesakes[name] <= _MOST_NAMESAKES
        return f"<{function}#{self._entries[function]}>{way}" if has_room else None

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

    def model_prefixes(self) -> tuple[str, ...]:
        """How the names start of all that some `nn.Module` holds."""
        witnessed = ((name, reached.value) for name, reached in self._witnessed.values())
        return tuple(f"{path}." for path, _ in modules_of([*self._roots(), *witnessed]))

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
