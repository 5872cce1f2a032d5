"""Eager mode, in which compiling returns its function unchanged. It imports no compiler."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.places import called_by_user


def _unchanged(function: Any) -> Any:
    return function


@contextmanager
def compiling_disabled() -> Iterator[None]:
    with ExitStack() as stack:

        def compile_nothing(original: Function, model: Any = None, **options: Any) -> Any:
            if called_by_user():
                return _unchanged if model is None else model
            # A library outlives the request, and a later compiled run needs its real wrapper.
            stack.enter_context(torch.compiler.set_stance("force_eager"))
            return original(model, **options)

        if "torch._dynamo" in sys.modules:
            torch.compiler.reset()
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(intercepted(torch, "compile", compile_nothing))
        yield
