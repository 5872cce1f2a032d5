"""Reports the functions that Dynamo leaves uncompiled without having failed to trace them.

capture.py reports those that it traces and gives up on. Here are the rest: it declines the frame,
it fails after tracing, or it is turned off and never sees the frame at all.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType
from typing import Any

import torch
from torch._dynamo import config, convert_frame, eval_frame, trace_rules
from torch._dynamo.utils import orig_code_map
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from fusecheck_drivers.core import boundary
from fusecheck_drivers.core.patch import Function, hidden_from_dynamo, intercepted
from fusecheck_drivers.core.places import Frame, is_user_file
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.inductor import messages
from fusecheck_drivers.inductor.capture import Capture

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def _code_of(target: Any) -> CodeType | None:
    function = target.forward if isinstance(target, torch.nn.Module) else target
    return getattr(inspect.unwrap(function), "__code__", None)


class Skips:
    def __init__(self, report: Report, capture: Capture) -> None:
        self._report = report
        self._capture = capture
        self._reported: set[CodeType | None] = set()
        self._targets: set[CodeType | None] = set()
        self._is_entry_skipped = False

    @contextmanager
    def observed(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(
                intercepted(convert_frame.CatchErrorsWrapper, "__call__", self._offer)
            )
            stack.enter_context(intercepted(torch, "compile", self._wrap))
            stack.enter_context(boundary.listening(self._enter))
            yield

    def _note(self, code: CodeType | None, reason: str, name: str = "") -> None:
        if code in self._reported:
            return
        self._reported.add(code)
        place: dict[str, Any] = {"function": name}
        if code:
            function = messages.source_function(code.co_name)
            place = self._report.places.place(
                Frame(code.co_filename, code.co_firstlineno, function)
            )
        self._report.send("skipped_frame", **place, reason=self._report.places.scrub(reason))

    def _wrap(self, original: Function, *model: Any, **options: Any) -> Any:
        compiled = original(*model, **options)
        if model and model[0] is not None and compiled is model[0]:
            name = getattr(compiled, "__name__", type(compiled).__name__)
            self._note(_code_of(compiled), "torch.compile is disabled", name)
        return compiled

    def _offer(self, original: Function, wrapper: Any, frame: Any, *more: Any) -> Any:
        explained = self._capture.frames_explained
        self._capture.failure = None
        result = original(wrapper, frame, *more)
        is_unexplained = result.guarded_code is None and self._capture.frames_explained == explained
        if is_unexplained and (reason := self._why_declined(frame)):
            self._note(frame.f_code, reason)
        return result

    def _why_declined(self, frame: Any) -> str | None:
        """None if nothing was lost: the frame is PyTorch's own, or has no tensors in it."""
        code = frame.f_code
        if failure := self._capture.failure:
            kind = type(failure).__name__
            return f"an error was suppressed: {kind}: {messages.break_reason(str(failure))}"
        is_target = code in self._targets
        if trace_rules.check(code):
            return (
                "its file is on Dynamo's list to skip" if is_user_file(code.co_filename) else None
            )
        modes = [mode for mode in _get_current_dispatch_mode_stack() if not mode.is_infra_mode()]
        if config.disable or modes:
            if self._is_entry_skipped:
                return None  # Its callees follow from the first.
            self._is_entry_skipped = True
            return "Dynamo is disabled" if config.disable else "a dispatch mode is active"
        is_users = is_user_file(code.co_filename) and code.co_name != "<genexpr>"
        if code.co_flags & _SUSPENDS and (is_target or is_users) and _has_tensors(frame, is_target):
            return "Dynamo cannot compile a generator or a coroutine"
        return None

    def _enter(self, entry: boundary.Entry, call: Callable[[], Any]) -> Any:
        if entry.is_part_of_eager:
            return call()
        code = _code_of(entry.owner if isinstance(entry.owner, torch.nn.Module) else entry.function)
        self._targets.add(code)
        self._is_entry_skipped = False
        stance = eval_frame._stance.stance
        is_disabled = getattr(entry.function, "_torchdynamo_disable", False)
        if stance in ("default", "fail_on_recompile") and not is_disabled:
            return call()
        with _code_that_runs() as ran:
            result = call()
        if code in ran and not any(each in orig_code_map for each in ran):
            reason = "torch.compiler.disable marks it" if is_disabled else f"the stance is {stance}"
            self._note(code, reason, entry.name)
        return result


def _has_tensors(frame: Any, is_target: bool) -> bool:
    return is_target or any(isinstance(value, torch.Tensor) for value in frame.f_locals.values())


@contextmanager
def _code_that_runs() -> Iterator[set[CodeType]]:
    """It slows all Python down, so it is for when Dynamo would tell nothing."""
    ran: set[CodeType] = set()

    @hidden_from_dynamo
    def note(frame: Any, event: str, argument: Any) -> None:
        ran.add(frame.f_code)

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        yield ran
    finally:
        sys.setprofile(previous)
