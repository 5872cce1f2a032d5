"""Reports what Dynamo does with each frame: its graph, recompile, breaks, or skip.

Dynamo may trace a frame several times before it settles, so a frame's graph and plans are held
back until it has.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import torch._logging
from torch._dynamo import convert_frame
from torch._dynamo.exc import SkipFrame, Unsupported, UserError
from torch._dynamo.output_graph import OutputGraph
from torch._guards import CompileContext
from torch.fx import GraphModule

from fusecheck_drivers.core.failure import summarised_frames
from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.places import Frame, innermost_user_frame
from fusecheck_drivers.core.report import Operation, Report, Step
from fusecheck_drivers.inductor import messages
from fusecheck_drivers.inductor.sources import (
    captured_operations,
    differentiated_operations,
    with_known_operations,
)

# How Dynamo says that it left a frame alone because there was nothing in it to compile.
_NOTHING_TO_COMPILE = ("no content in function call", "No ops traced")

_Break = tuple[Frame, str]


@dataclass
class _Compilation:
    id: str
    frame: Frame
    fullgraph: bool
    operations: list[Operation] | None = None
    differentiated: list[Operation] = field(default_factory=list)
    forward: list[Step] = field(default_factory=list)
    backward: list[Step] | None = None
    first_break: _Break | None = None
    is_explained: bool = False
    is_opaque: bool = True  # No code of Inductor's was seen, so another backend made it.
    has_later_plan: bool = False


def _skips_frame(error: Exception, compilation: _Compilation) -> bool:
    """Whether Dynamo answers `error` by running the frame eagerly, and loses something by it."""
    if isinstance(error, SkipFrame):
        return not any(text in str(error) for text in _NOTHING_TO_COMPILE)
    if compilation.fullgraph:
        return False
    return isinstance(error, Unsupported | UserError) or torch._dynamo.config.suppress_errors


def _is_inductor(backend: Any) -> bool:
    """Inductor makes no code for a graph of views alone, and that is all there is to see."""
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    return isinstance(backend, torch._TorchCompileInductorWrapper)


class Capture:
    def __init__(self, report: Report) -> None:
        self._report = report
        self.frames_explained = 0  # Those that were traced, whatever came of it, or met the limit.
        self.failure: Exception | None = None  # The latest that no event told of.
        self.graphs: dict[str, _Compilation] = {}  # The latest of each id.
        self.met_other_backend = False  # Than Inductor.
        self._active: list[_Compilation] = []
        self._plan_times: set[bool] = set()  # `has_later_plan` of every graph.
        self._breaks_seen: set[tuple[int | None, Frame]] = set()

    @contextmanager
    def observed(self) -> Iterator[None]:
        hooks: tuple[tuple[Any, str, Function], ...] = (
            (convert_frame, "_compile", self._convert),
            (convert_frame, "compile_frame", self._trace),
            (convert_frame, "exceeds_recompile_limit", self._check_limit),
            (OutputGraph, "call_user_compiler", self._compile_graph),
            # A handler on the trace logger would have every graph printed for nothing.
            (torch._logging, "trace_structured", self._read_record),
        )
        with ExitStack() as stack:
            for owner, name, hook in hooks:
                stack.enter_context(intercepted(owner, name, hook))
            yield

    def expect_later_plan(self) -> None:
        """The backend will report the current graph's plans itself, when the graph has run."""
        if self._active:
            self._active[-1].has_later_plan = True

    def has_only_later_plans(self, by_default: bool) -> bool:
        return all(self._plan_times) if self._plan_times else by_default

    def add_steps(self, is_backward: bool, steps: list[Step]) -> None:
        if not self._active:
            # Backward code is made when it is first needed, long after its frame.
            if is_backward:
                self._report.plan(str(CompileContext.current_compile_id()), "backward", steps)
        elif is_backward:
            self._active[-1].backward = (self._active[-1].backward or []) + steps
        else:
            self._active[-1].forward += steps
            self._active[-1].is_opaque = False

    def _convert(self, original: Function, code: CodeType, *arguments: Any, **keywords: Any) -> Any:
        frame = Frame(code.co_filename, code.co_firstlineno, messages.source_function(code.co_name))
        given = inspect.signature(original).bind(code, *arguments, **keywords).arguments
        compilation = _Compilation(str(given["compile_id"]), frame, given["one_graph"])
        self._active.append(compilation)
        try:
            result = original(code, *arguments, **keywords)
        except Exception as error:
            self.failure = None if compilation.is_explained else error
            raise
        finally:
            self._active.pop()
            self.frames_explained += compilation.is_explained
        self.frames_explained += 1
        if compilation.operations is not None:
            self._report_graph(compilation, compilation.operations, given["compiler_fn"])
        return result

    def _report_graph(self, graph: _Compilation, operations: list[Operation], backend: Any) -> None:
        self.graphs[graph.id] = graph
        self._plan_times.add(graph.has_later_plan)
        self._report.graph(graph.id, graph.frame, operations)
        is_opaque = graph.is_opaque and not _is_inductor(backend)
        self.met_other_backend |= is_opaque
        if graph.has_later_plan:
            return
        forward = with_known_operations(graph.forward, operations)
        self._report.plan(graph.id, "forward", forward, is_opaque=is_opaque)
        if graph.backward is not None:
            self._report.plan(graph.id, "backward", graph.backward)

    def _trace(self, original: Function, *arguments: Any, **keywords: Any) -> Any:
        try:
            return original(*arguments, **keywords)
        except Exception as error:
            if self._active:
                compilation = self._active[-1]
                compilation.operations = None
                compilation.is_explained = True
                if _skips_frame(error, compilation):
                    self._note_skip(compilation, error)
            raise

    def _note_skip(self, compilation: _Compilation, error: Exception) -> None:
        # Some breaks, such as one inside `try`, have had no record of their own.
        cause = error.__cause__ if isinstance(error, SkipFrame) and error.__cause__ else error
        stack = summarised_frames(getattr(cause, "real_stack", None))
        frame, reason = self._note_break(
            compilation,
            innermost_user_frame(stack) or compilation.frame,
            messages.break_reason(str(cause)),
        )
        place = self._report.places.place(frame._replace(function=compilation.frame.function))
        self._report.send("skipped_frame", **place, reason=f"cannot resume after: {reason}")

    def _check_limit(self, original: Function, *arguments: Any, **keywords: Any) -> Any:
        exceeded, limit = original(*arguments, **keywords)
        if exceeded and self._active:
            self._active[-1].is_explained = True
            self._report.send(
                "recompile_limit", **self._report.places.place(self._active[-1].frame)
            )
        return exceeded, limit

    def _compile_graph(
        self, original: Function, output: OutputGraph, graph: GraphModule, *arguments: Any
    ) -> Any:
        if self._active:
            compilation = self._active[-1]
            compilation.operations = captured_operations(graph)
            compilation.differentiated = differentiated_operations(graph)
            compilation.forward = []
            compilation.backward = None
        return original(output, graph, *arguments)

    def _read_record(self, original: Function, kind: str, *arguments: Any, **keywords: Any) -> Any:
        if kind == "artifact" and self._active and "metadata_fn" in keywords:
            name = keywords["metadata_fn"]().get("name")
            if name == "recompile_reasons":
                self._note_recompile(self._active[-1], keywords["payload_fn"]())
            elif name == "dynamo_graph_break_reason":
                found = messages.parse_break(keywords["payload_fn"]())
                if found:
                    self._note_break(self._active[-1], *found)
        return original(kind, *arguments, **keywords)

    def _note_recompile(self, compilation: _Compilation, payload: str | list[str]) -> None:
        texts = [payload] if isinstance(payload, str) else payload
        reasons = [self._report.places.scrub(messages.guard_reason(text)) for text in texts]
        place = self._report.places.place(compilation.frame)
        self._report.send("recompile", id=compilation.id, **place, reasons=reasons)

    def _note_break(self, compilation: _Compilation, frame: Frame, reason: str) -> _Break:
        """Returns the frame's first break. Any later one is a consequence of it."""
        if compilation.first_break is None:
            function = messages.source_function(frame.function) or compilation.frame.function
            frame = frame._replace(function=function)
            reason = self._report.places.scrub(reason)
            compilation.first_break = frame, reason
            # A break in a callee comes once for each frame that inlined it.
            occasion = self._report.current_call, frame
            if occasion not in self._breaks_seen:
                self._breaks_seen.add(occasion)
                self._report.send("graph_break", **self._report.places.place(frame), reason=reason)
        return compilation.first_break
