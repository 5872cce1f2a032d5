"""Finds every tensor and NumPy array that can be reached from some roots, and names it.

A name is the path that leads there, such as `block.norm.weight`. A compiler's wrappers add nothing
to a path, so an eager and a compiled run agree on the names. There is no limit on depth.
"""

from __future__ import annotations

import functools
import gc
import logging
import re
import sys
import types
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import torch
from torch.nn import Module, Parameter
from torch.optim import Optimizer

from fusecheck_drivers.core.places import is_user_module

# A weak proxy raises at any question once its object is gone.
_PLAIN = frozenset({bool, int, float, complex, str, bytes, range, type(None), *weakref.ProxyTypes})
_DEAD_ENDS = (types.CodeType, types.FrameType, types.TracebackType, logging.Logger)
_CLOSED: tuple[type, ...] = (
    type(functools.cache(len)),
    types.GeneratorType,
    types.MappingProxyType,
    type(iter([])),
    type(iter(())),
)
_MACHINERY = ("torch._", "torch.fx.graph", "torch.fx.node", "sympy.", "fusecheck_drivers.")
_WRAPPED_ATTRIBUTES = ("_torchdynamo_orig_callable", "__wrapped__")
_INSTALLED_BY_DYNAMO = re.compile(r"__.*|.*_\d{6,}_c\d+")
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")
_SMALLEST_ADDRESS = 2**32


class Hold(IntEnum):
    """How much a program may count on a value. Along a path, the loosest one applies."""

    USERS = 0
    LIBRARYS = 1  # It must be there, but may lie in memory as the compiler likes.
    OPTIONAL = 2  # A library may keep other things when it is compiled, as a private cache.

    @property
    def facts(self) -> dict[str, bool]:
        return {"optional": self is Hold.OPTIONAL, "free_strides": self is not Hold.USERS}


class Reached(NamedTuple):
    value: Any
    hold: Hold = Hold.USERS


_Members = Iterator[tuple[Any, Any, Hold]]  # Each has its key first.


def is_plain(value: Any) -> bool:
    return type(value) in _PLAIN


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and isinstance(value, numpy.ndarray | numpy.generic))


def _unwrap(value: Any) -> Any:
    while True:
        if isinstance(value, Module):
            inner = value._modules.get("_orig_mod") if type(value._modules) is dict else None
        elif isinstance(value, types.MethodType):
            inner = value.__self__
        elif isinstance(value, types.FunctionType) and not _is_users(value):
            found = (vars(value)[name] for name in _WRAPPED_ATTRIBUTES if name in vars(value))
            inner = next(found, None)
        else:
            inner = None
        if inner is None or inner is value:
            return value
        value = inner


def _is_users(definition: Any) -> bool:
    """Of a function or a class."""
    if isinstance(definition, types.FunctionType):
        return is_user_module(sys.modules.get(definition.__globals__.get("__name__", "")))
    return is_user_module(sys.modules.get(definition.__module__))


def is_installed_by_dynamo(global_name: str) -> bool:
    return bool(_INSTALLED_BY_DYNAMO.fullmatch(global_name))


def globals_of(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return (item for item in list(namespace.items()) if not is_installed_by_dynamo(item[0]))


def _function_members(function: types.FunctionType) -> _Members:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        for content in gc.get_referents(cell):  # A variable may have no value yet.
            yield name, content, Hold.USERS
    yield "__defaults__", function.__defaults__, Hold.USERS
    yield "__kwdefaults__", function.__kwdefaults__, Hold.USERS


def _attributes(value: Any) -> _Members:
    is_a_librarys = not isinstance(value, types.SimpleNamespace) and not _is_users(type(value))
    try:
        attributes = dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        attributes = {}
    for table in _MODULE_TABLES if isinstance(value, Module) else ():
        yield from ((name, item, Hold.USERS) for name, item in attributes.pop(table, {}).items())
    for owner in type(value).__mro__:
        for name in vars(owner) if "__slots__" in vars(owner) else ():
            if isinstance(vars(owner)[name], types.MemberDescriptorType):
                attributes[name] = getattr(value, name, None)
    for name, item in attributes.items():
        librarys_hold = Hold.OPTIONAL if str(name).startswith("_") else Hold.LIBRARYS
        yield name, item, librarys_hold if is_a_librarys else Hold.USERS


def in_steady_order(items: Iterable[Any]) -> list[torch.Tensor]:
    """A set's own order is that of addresses, which differ from run to run."""
    tensors = (item for item in items if isinstance(item, torch.Tensor))
    return sorted(tensors, key=lambda tensor: (tensor.shape, tensor.detach().double().sum().item()))


def _contents(value: Any) -> _Members:
    items: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, dict):
        items = list(dict.items(value))
    elif isinstance(value, list | tuple | deque):
        items = enumerate(value)
    elif isinstance(value, set | frozenset):
        items = enumerate(in_steady_order(value))
    elif is_array(value):
        items = enumerate(value.flat)
    elif isinstance(value, functools.partial):
        items = (*enumerate((value.func, *value.args)), *value.keywords.items())
    elif isinstance(value, types.FunctionType):
        yield from _function_members(value)
    elif isinstance(value, _CLOSED):
        # It shows what it holds only to the collector, and among that is all that defines it.
        held = (item for item in gc.get_referents(value) if not isinstance(item, type))
        yield from ((position, item, Hold.OPTIONAL) for position, item in enumerate(held))
    yield from ((key, item, Hold.USERS) for key, item in items)


def _members(value: Any) -> _Members:
    if isinstance(value, types.ModuleType | type):
        if is_user_module(value) if isinstance(value, types.ModuleType) else _is_users(value):
            yield from ((name, item, Hold.USERS) for name, item in globals_of(vars(value)))
    elif not isinstance(value, _DEAD_ENDS) and not _is_machinery(value):
        yield from _contents(value)
        yield from _attributes(value)
        if _is_users(type(value)):
            yield "__class__", type(value), Hold.USERS


def _is_machinery(value: Any) -> bool:
    return str(type(value).__module__).startswith(_MACHINERY)


def _has_values(tensor: torch.Tensor) -> bool:
    return not (torch.nn.parameter.is_lazy(tensor) or tensor.is_meta or _is_machinery(tensor))


def _is_trained(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_leaf and tensor.requires_grad)


class _Walk:
    def __init__(self, known: Mapping[int, str]) -> None:
        self.found: dict[str, Reached] = {}
        self.modules: list[tuple[str, Module]] = []
        self._names = dict(known)
        self._seen: dict[int, Any] = {}  # It holds the values, so that no id is used twice.
        self._pending: deque[tuple[str, Any, Hold]] = deque()
        self._optimizers: list[tuple[str, Any, Hold]] = []

    def run(self, roots: Iterable[tuple[str, Reached]]) -> None:
        for name, (value, hold) in roots:
            self._meet(name, value, hold)
        while self._pending or self._optimizers:
            # An optimizer comes last, since its state goes by the names of the parameters.
            self._expand(*(self._pending.popleft() if self._pending else self._optimizers.pop(0)))

    def _meet(self, path: str, value: Any, hold: Hold) -> None:
        if is_plain(value):
            return
        value = _unwrap(value)
        if isinstance(value, torch.Tensor):
            self._add_tensor(path, value, hold)
        elif is_array(value) and value.dtype.kind != "O":
            if value.dtype.kind in "biufc":
                self.found.setdefault(path, Reached(value, hold))
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            if isinstance(value, Module):
                self.modules.append((path, value))
                self._expand(path, value, hold)  # At once: it has its parameters' best names.
            elif isinstance(value, Optimizer):
                self._optimizers.append((path, value, hold))
            else:
                self._pending.append((path, value, hold))

    def _add_tensor(self, path: str, tensor: torch.Tensor, hold: Hold) -> None:
        if not _has_values(tensor):
            return
        # Whether two results are one object is up to the compiler, so each keeps its own name.
        if isinstance(tensor, Parameter) or id(tensor) in self._names or _is_trained(tensor):
            path = self._names.setdefault(id(tensor), path)
        self.found.setdefault(path, Reached(tensor, hold))

    def _key_text(self, key: Any, position: int) -> str:
        if id(key) in self._names:
            return f"[{self._names[id(key)]}]"
        is_steady = isinstance(key, str) or (isinstance(key, int) and key < _SMALLEST_ADDRESS)
        return f".{key}" if is_steady else f"[#{position}]"

    def _expand(self, path: str, holder: Any, hold: Hold) -> None:
        for position, (key, value, own) in enumerate(_members(holder)):
            if type(value) not in _PLAIN:
                self._meet(path + self._key_text(key, position), value, max(hold, own))


def reach(
    roots: Iterable[tuple[str, Any]],
    known: Mapping[int, str],
    last_resorts: Iterable[tuple[str, Reached]] = (),
) -> dict[str, Reached]:
    """`known` gives some tensors, by their ids, the names that they must keep. `last_resorts` are
    more roots, for what the others do not lead to."""
    walk = _Walk(known)
    walk.run((name, Reached(value)) for name, value in roots)
    walk.run(last_resorts)
    return walk.found


def modules_of(roots: Iterable[tuple[str, Any]]) -> list[tuple[str, Module]]:
    walk = _Walk({})
    walk.run((name, Reached(value)) for name, value in roots)
    return walk.modules
