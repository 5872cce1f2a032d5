"""Makes the request's backend the one that `torch.compile` uses where the program names none."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch._dynamo.backends.registry import list_backends, lookup_backend
from torch._dynamo.exc import InvalidBackend

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.request import SettingError


@functools.cache
def fusec_package() -> Any:
    """It lies beside the drivers, or is installed with them. Another Python may lack it."""
    try:
        return importlib.import_module("fusec")
    except ModuleNotFoundError:
        return None


def _find(name: str) -> Any:
    """Only when it is first needed, since the program may register the backend itself."""
    if name == "fusec":
        if fusec_package() is None:
            raise SettingError(f"the backend 'fusec' needs fusecheck installed in {sys.executable}")
        return fusec_package().compile_graph
    try:
        backend = pkgutil.resolve_name(name) if ":" in name else lookup_backend(name)
    except InvalidBackend:
        known = ", ".join(list_backends(exclude_tags=()))
        raise SettingError(
            f"there is no backend '{name}'\ngive module:function, or one of: {known}"
        ) from None
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise SettingError(f"cannot load the backend '{name}': {problem}") from None
    if not callable(backend):
        raise SettingError(f"the backend '{name}' is not a function")
    return backend if ":" in name else name


@contextmanager
def backend_chosen(name: str | None) -> Iterator[None]:
    def compile_with(original: Function, *model: Any, **options: Any) -> Any:
        if options.get("backend") == "fusec":
            options["backend"] = _find("fusec")
        elif name is not None and options.get("backend") is None:
            options["backend"] = _find(name)
            if name != "inductor":
                # They are Inductor's, and PyTorch would pass them on to any backend.
                options.pop("mode", None)
                options.pop("options", None)
        return original(*model, **options)

    with intercepted(torch, "compile", compile_with):
        yield
