"""The `torchscript` driver, and the program that proves its hooks."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch

from fusecheck_drivers.core.channel import Recording
from fusecheck_drivers.core.eager import compiling_disabled
from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.places import called_by_user
from fusecheck_drivers.core.proof import Proof, kernels
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request
from fusecheck_drivers.torchscript.logs import Logs
from fusecheck_drivers.torchscript.scripting import Scripter

_PROGRAM = """\
import torch

@torch.compile
def f(x):
    return (x.sin() * x).cumsum(0)

f(torch.ones(2, requires_grad=True))
"""


def _differentiated(recording: Recording) -> list[list[str]]:
    groups = (group for plan in recording.named("plan") for group in plan["differentiable"])
    return [[operation["name"] for operation in group] for group in groups]


_FACTS = {
    "the differentiable group": lambda seen: _differentiated(seen) == [["sin", "mul"]],
    "the fusion group": lambda seen: kernels(seen, "forward") == [{("sin", 5), ("mul", 5)}],
}


@contextmanager
def _cpu_fuser_enabled() -> Iterator[None]:
    """It is off by default, and most builds lack the LLVM that it would otherwise insist on."""
    switches = torch._C
    with ExitStack() as stack:
        stack.callback(switches._jit_override_can_fuse_on_cpu, switches._jit_can_fuse_on_cpu())
        stack.callback(
            switches._jit_set_te_must_use_llvm_cpu, switches._jit_get_te_must_use_llvm_cpu()
        )
        # A group that holds one of these library calls derives its sizes as if they broadcast,
        # and then fails on any product that is not square.
        stack.callback(os.environ.pop, "PYTORCH_TENSOREXPR_DONT_FUSE", None)
        os.environ["PYTORCH_TENSOREXPR_DONT_FUSE"] = "matmul:conv2d"
        switches._jit_override_can_fuse_on_cpu(True)
        switches._jit_set_te_must_use_llvm_cpu(False)
        yield


def _script_means(replacement: Function) -> AbstractContextManager[None]:
    """Replaces the user's own `torch.jit.script` of a function or module, and nobody else's."""

    def script(original: Function, obj: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(obj, type) or not called_by_user():
            return original(obj, *arguments, **options)
        return replacement(obj)

    if not hasattr(torch.jit, "script"):
        return nullcontext()  # PyTorch 2.16 has it only under its private name.
    return intercepted(torch.jit, "script", script)


class Driver:
    name = "torchscript"
    observes: tuple[str, ...] = ("graphs", "autodiff", "fusion", "logs", "exact_values")
    proof = Proof(Request(_PROGRAM), _FACTS)

    @contextmanager
    def eager(self, request: Request, report: Report) -> Iterator[None]:
        with compiling_disabled(), _script_means(lambda target: target):
            yield

    @contextmanager
    def compiled(self, request: Request, report: Report) -> Iterator[None]:
        scripter = Scripter(report, Logs(request, report), torch.jit._script.script)

        def script_instead(original: Function, model: Any = None, **options: Any) -> Any:
            return scripter.wrap if model is None else scripter.wrap(model)

        with (
            _cpu_fuser_enabled(),
            intercepted(torch, "compile", script_instead),
            _script_means(scripter.wrap),
        ):
            yield
