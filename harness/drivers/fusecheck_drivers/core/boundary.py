"""The door into compiled code: every function that Dynamo wraps gets a wrapper of ours around it.

The wrapper runs the plain function in a reference run, and tells a listener of each call from
uncompiled code. It stays for good, because an installed package keeps what it compiled on import.
"""

from __future__ import annotations

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch._dynamo import eval_frame

from fusecheck_drivers.core.patch import Function, hidden_from_dynamo

# These call torch.compile for their own ends, in eager code too: `torch.cond`, `flex_attention`.
_PARTS_OF_EAGER = ("torch._higher_order_ops", "torch.nn.attention", "torch.export")


@dataclass(frozen=True)
class Entry:
    """One call of a compiled function."""

    function: Function
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    is_part_of_eager: bool
    has_foreign_backend: bool  # One that is not PyTorch's may keep tensors among the user's.

    @property
    def owner(self) -> Any:
        """The module or object if the function is a method, and else the function."""
        function = getattr(self.function, "__wrapped__", self.function)
        return getattr(function, "__self__", function)

    @property
    def name(self) -> str:
        return str(getattr(self.owner, "__name__", type(self.owner).__name__))


# It gets the entry and a function that makes the call, whose result it returns.
Listener = Callable[[Entry, Callable[[], Any]], Any]


class _Door:
    is_shut = False
    listeners: tuple[Listener, ...] = ()


class _Thread(threading.local):
    is_inside = False


_thread = _Thread()


def _enter(entry: Entry, run: Function) -> Any:
    call: Callable[[], Any] = functools.partial(run, *entry.arguments, **entry.keywords)
    for listener in _Door.listeners:
        call = functools.partial(listener, entry, call)
    _thread.is_inside = True
    try:
        return call()
    finally:
        _thread.is_inside = False


def watched(
    plain: Function,
    compiled: Function,
    is_part_of_eager: bool = False,
    has_foreign_backend: bool = False,
) -> Function:
    """Returns what to call in place of `compiled`, which is `plain` under a compiler."""

    @functools.wraps(compiled)
    @hidden_from_dynamo
    def door(*arguments: Any, **keywords: Any) -> Any:
        run = plain if _Door.is_shut and not is_part_of_eager else compiled
        # Inside compiled code, Dynamo would trace whatever else was called here.
        if _thread.is_inside or not _Door.listeners:
            return run(*arguments, **keywords)
        return _enter(Entry(plain, arguments, keywords, is_part_of_eager, has_foreign_backend), run)

    vars(door)["_torchdynamo_wrapper_id"] = id(door)  # So Dynamo still knows it for its own.
    return door


def is_asked_for_by_eager() -> bool:
    """Whether PyTorch itself is calling torch.compile, as a part of an eager operation."""
    frame: Any = sys._getframe(1)
    while frame and (module := frame.f_globals.get("__name__", "")).startswith(
        ("torch", "fusecheck_drivers.")
    ):
        if module.startswith(_PARTS_OF_EAGER):
            return True
        frame = frame.f_back
    return False


def _has_foreign_backend(context: Any) -> bool:
    backend = context.callback
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    if isinstance(backend, torch._TorchCompileInductorWrapper):
        return False
    function = getattr(backend, "compiler_fn", backend)
    return not (inspect.isfunction(function) and str(function.__module__).startswith("torch."))


@functools.cache
def _install() -> None:
    wrap = eval_frame.OptimizeContext.__call__

    def wrap_and_watch(context: Any, target: Any) -> Any:
        compiled = wrap(context, target)
        # A module or a class comes back here with its method.
        if "_torchdynamo_inline" not in getattr(compiled, "__dict__", ()):
            return compiled
        plain = compiled._torchdynamo_orig_callable
        is_part_of_eager = context.export or is_asked_for_by_eager()
        return watched(plain, compiled, is_part_of_eager, _has_foreign_backend(context))

    eval_frame.OptimizeContext.__call__ = wrap_and_watch


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """The latest listener is the outermost."""
    _install()
    _Door.listeners += (listener,)
    try:
        yield
    finally:
        _Door.listeners = tuple(other for other in _Door.listeners if other is not listener)


@contextmanager
def shut() -> Iterator[None]:
    """Makes every compiled function run as it was written."""
    _install()
    _Door.is_shut = True
    try:
        yield
    finally:
        _Door.is_shut = False
