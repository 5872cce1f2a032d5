"""Makes the kernels of Inductor and of fusec show in a profile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from torch._inductor.codecache import PyCodeCache
from torch.autograd.profiler import record_function

from fusecheck_drivers.core.patch import Function
from fusecheck_drivers.core.profiling import Profile
from fusecheck_drivers.inductor.backends import fusec_package

# The number at the end changes whenever a kernel is added before it.
_KERNEL = re.compile(r"cpp_fused_?(.*?)_?\d+")


def _labelled(kernel: Function, operations: str) -> Function:
    def run(*arguments: Any) -> Any:
        with record_function(f"kernel: {operations}"):
            return kernel(*arguments)

    return run


@contextmanager
def inductor_profiled(_: Profile) -> Iterator[None]:
    """Inductor's own switch for this would change the kernels, and so compile them again."""
    with ExitStack() as stack:
        for module in PyCodeCache.modules:
            for name, kernel in list(vars(module).items()):
                if found := _KERNEL.fullmatch(name):
                    stack.enter_context(
                        mock.patch.object(module, name, _labelled(kernel, found[1]))
                    )
        yield


@contextmanager
def fusec_profiled(profile: Profile) -> Iterator[None]:
    if fusec_package() is None:
        yield
        return
    with fusec_package().profile() as own:
        yield
    profile.seconds.update(own.seconds)
    profile.peak_bytes += own.peak_bytes
