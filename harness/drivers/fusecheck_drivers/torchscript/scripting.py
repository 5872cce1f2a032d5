"""What `torch.compile` means under TorchScript: script at the first call, and optimise for it.

The executor profiles before it optimises. So that the case's own call runs the optimised code,
the first call is rehearsed on copies of its arguments, and the rehearsals leave no trace.
"""

from __future__ import annotations

import functools
import inspect
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.jit.frontend import FrontendError
from torch.utils._pytree import tree_map_only

from fusecheck_drivers.core import boundary
from fusecheck_drivers.core.added_pass import add_pass
from fusecheck_drivers.core.backward import Backward, OwnPasses
from fusecheck_drivers.core.patch import Function
from fusecheck_drivers.core.places import Frame, is_user_file
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.results import flatten
from fusecheck_drivers.torchscript.graphs import operations, read_plan
from fusecheck_drivers.torchscript.logs import Logs
from fusecheck_drivers.torchscript.signature import typed_by_call

# One run profiles the graph, one profiles its differentiable groups, and one optimises those.
_REHEARSALS = 3


def _stand_in(tensor: torch.Tensor) -> torch.Tensor:
    """A copy with the same strides. It is no leaf, so that it may be written to."""
    storage = tensor.detach().new_empty(0).set_(tensor.untyped_storage().clone())
    with torch.enable_grad():
        storage = storage.requires_grad_(tensor.requires_grad).clone()
        return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


@contextmanager
def _leaving_no_trace(scripted: Any) -> Iterator[None]:
    buffers = list(scripted.buffers()) if isinstance(scripted, torch.nn.Module) else []
    saved = [buffer.clone() for buffer in buffers]
    with torch.random.fork_rng():
        yield
    for buffer, values in zip(buffers, saved, strict=True):
        buffer.data.copy_(values)


@contextmanager
def _refusals_as_syntax_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
            yield
    except (FrontendError, RuntimeError) as error:
        refusal = SyntaxError(f"TorchScript cannot compile this: {str(error).strip()}")
        for path, line in re.findall(r'File "(.+)", line (\d+)', str(error)):
            if is_user_file(path) and refusal.filename is None:
                refusal.filename, refusal.lineno = path, int(line)
        raise refusal from error


class _ScriptedModule(torch.nn.Module):
    """Stands in for a module, as torch.compile's wrapper does."""

    def __init__(self, module: torch.nn.Module, run: Function) -> None:
        super().__init__()
        self._orig_mod = module
        self.forward = run

    def __getattr__(self, name: str) -> Any:
        module = self._modules["_orig_mod"]
        return module if name == "_orig_mod" else getattr(module, name)


class Scripter:
    def __init__(self, report: Report, logs: Logs, script: Function) -> None:
        self._report = report
        self._logs = logs
        self._script = script
        self._graphs = 0

    def wrap(self, target: Any) -> Any:
        if inspect.ismethod(target) and target.__name__ in ("forward", "_call_impl"):
            return self._lazily_scripted(target.__self__)
        if isinstance(target, torch.nn.Module):
            return _ScriptedModule(target, self._lazily_scripted(target))
        return functools.update_wrapper(self._lazily_scripted(target), target)

    def _lazily_scripted(self, target: Any) -> Function:
        scripted: Any = None

        def run(*arguments: Any, **keywords: Any) -> Any:
            nonlocal scripted
            if scripted is None:
                scripted = self._optimise(target, arguments, keywords)
            if isinstance(target, torch.nn.Module):
                for name, copy in scripted.named_modules():
                    copy.training = target.get_submodule(name).training
            return scripted(*arguments, **keywords)

        # A scripted caller inlines the function itself.
        vars(run)["__prepare_scriptable__"] = lambda: target
        return boundary.watched(
            target.forward if isinstance(target, torch.nn.Module) else target, run
        )

    def _optimise(self, target: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        is_module = isinstance(target, torch.nn.Module)
        function = target.forward if is_module else target
        if not hasattr(function, "__code__") or function.__name__ == "<lambda>":
            raise SyntaxError("TorchScript compiles only modules, and functions made by `def`")

        with self._logs.passes_dumped():
            with _refusals_as_syntax_errors(), typed_by_call(function, arguments, keywords):
                scripted = self._script(target)
            entry = scripted.forward if is_module else scripted
            entry._debug_flush_compilation_cache()  # Modules of one class share their plans.
            with _leaving_no_trace(scripted):
                for _ in range(_REHEARSALS):
                    copies = tree_map_only(torch.Tensor, _stand_in, (arguments, keywords))
                    outputs = flatten(scripted(*copies[0], **copies[1]))[1]
                    add_pass(Backward(0, 0), outputs, {}, OwnPasses())

        code = function.__code__
        graph_id = f"{self._graphs}/0"
        self._graphs += 1
        plan = read_plan(scripted.get_debug_state(), self._logs)
        frame = Frame(code.co_filename, code.co_firstlineno, code.co_name)
        self._report.graph(graph_id, frame, operations(entry.inlined_graph))
        self._report.plan(graph_id, "forward", plan.steps, plan.differentiable)
        return scripted
