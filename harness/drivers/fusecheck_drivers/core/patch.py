"""Replaces PyTorch's functions for the length of one request."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch._dynamo
from torch._dynamo.eval_frame import skip_code

from fusecheck_drivers.core.request import SettingError

Function = Callable[..., Any]


@contextmanager
def intercepted(owner: Any, name: str, interceptor: Function) -> Iterator[None]:
    """Turns each call `owner.name(...)` into `interceptor(original, ...)`."""
    original = getattr(owner, name, None)
    if original is None:
        raise SettingError(f"this PyTorch has no {owner.__name__}.{name}, which the driver needs")

    @functools.wraps(original)
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        return interceptor(original, *arguments, **keywords)

    setattr(owner, name, replacement)
    try:
        yield
    finally:
        setattr(owner, name, original)


def hidden_from_dynamo(function: Function) -> Function:
    """Keeps Dynamo from compiling a hook's own frame. What the hook calls is not hidden."""
    skip_code(function.__code__)
    return function


def untraced(function: Function) -> Function:
    """Keeps Dynamo from compiling the function, and all that it calls."""
    wrapper: Function = torch._dynamo.disable(function)
    return wrapper
