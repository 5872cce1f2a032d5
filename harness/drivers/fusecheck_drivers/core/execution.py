"""Runs one request: the program, then each call and its backward pass, then the timings."""

from __future__ import annotations

import gc
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import torch

from fusecheck_drivers.core import backward, boundary, gpu, names, residue, settings, storages
from fusecheck_drivers.core.added_pass import AddedPass, add_pass
from fusecheck_drivers.core.benchmark import Benchmark, Repeatable
from fusecheck_drivers.core.channel import Events
from fusecheck_drivers.core.exact import Widening, resolution_refused
from fusecheck_drivers.core.failure import describe_failure
from fusecheck_drivers.core.lazy import lazy_weights_drawn_apart
from fusecheck_drivers.core.nudge import nudged
from fusecheck_drivers.core.places import CALL_FILE, Places
from fusecheck_drivers.core.probes import Probes
from fusecheck_drivers.core.program import Program, fresh_program
from fusecheck_drivers.core.reach import Reached, reach
from fusecheck_drivers.core.recorder import Recorder, arguments_of, is_real
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request, parse_bench
from fusecheck_drivers.core.result_file import ResultFile, unobserved
from fusecheck_drivers.core.results import flatten
from fusecheck_drivers.core.rewind import Rewind
from fusecheck_drivers.core.state import State, tensors_of
from fusecheck_drivers.core.tensor_file import read_tensors
from fusecheck_drivers.core.tree import imports_confined, prove_confinement

# Gives `torch.compile` its meaning while the program runs, and reports what the compiler does.
Mode = Callable[[Request, Report], AbstractContextManager[object]]

# The requests that follow one whose program is held.
Sequel = Iterable[dict[str, Any]]

_LARGE_STATE_BYTES = 64 << 20


class _Call:
    def __init__(self, index: int, text: str, seed: int) -> None:
        self.index = index
        self.code = compile(text.strip(), CALL_FILE, "eval", dont_inherit=True)
        self.backward = backward.Backward(seed, index)
        self.targets: dict[str, torch.Tensor] = {}
        self.first_seconds = 0.0
        self.trains = False


def _leaves_of(state: dict[str, Reached]) -> dict[str, torch.Tensor]:
    return {name: tensor for name, tensor in tensors_of(state).items() if tensor.is_leaf}


class _Execution:
    def __init__(
        self, request: Request, report: Report, program: Program, stack: ExitStack
    ) -> None:
        self._request = request
        self._report = report
        self._program = program
        self._stack = stack
        self._namespace = vars(program.module)
        self._state = State(program)
        self._widening = Widening(self._note_nan_choice) if request.exact else None
        self._has_started = False
        self._recorder: Recorder | None = None
        self._calls_with_nan_choices: set[int | None] = set()
        self._rewinds: list[Rewind] = []
        self._own_passes = backward.OwnPasses()
        stack.enter_context(self._own_passes.watched(self._own_pass))
        stack.enter_context(lazy_weights_drawn_apart(request.seed))
        stack.callback(self._sum_up)
        if self._widening:
            stack.enter_context(self._widening.precision_watched())

    def run(self, file: ResultFile | None, sequel: Sequel) -> None:
        request = self._request
        if file:
            self._recorder = Recorder(file, self._state, request.only)
            self._recorder.script_results = None if request.calls else []
            self._stack.enter_context(boundary.listening(self._recorder.compiled_call))
            if request.probe:
                self._stack.enter_context(Probes(file, self._report).placed(request.probe))
            self._stack.enter_context(boundary.listening(self._compiled_call))
        settings.seed_generators(request.seed)
        self._run_top_level()
        calls = [self._run_call(index, text) for index, text in enumerate(request.calls)]
        if self._recorder:
            self._recorder.look_back()
        if request.tree:
            prove_confinement(request.tree)
        if request.bench:
            # Only now, because a repeat may change what the next call reads.
            benchmark = Benchmark([self._repeatable(call) for call in calls], self._report)
            benchmark.sample(request.bench)
            if request.bench.hold:
                self._hold(benchmark, sequel)

    def _hold(self, benchmark: Benchmark, sequel: Sequel) -> None:
        """Answers each `sample`. The last `done` answers the first request that is none."""
        held = storages.total_bytes(tensors_of(self._state.find()).values())
        self._report.peak_bytes = held + benchmark.peak_bytes()
        self._report.done()
        for fields in sequel:
            if fields.get("request") != "sample":
                return
            benchmark.sample(parse_bench(fields["bench"]))
            self._report.done()

    def _sum_up(self) -> None:
        self._report.state_bytes = self._state.parameter_bytes()
        self._report.is_spent |= self._state.is_partly_in_a_package
        if self._widening:
            self._report.precision = str(self._widening.coarsest).removeprefix("torch.")

    def _note_nan_choice(self) -> None:
        if self._report.current_call not in self._calls_with_nan_choices:
            self._calls_with_nan_choices.add(self._report.current_call)
            self._report.send("nan_choice")

    def _start(self, *more: Any) -> None:
        """Sets the run apart from the others, at the last point where all have the same values."""
        self._has_started = True
        tensors = [*tensors_of(self._state.find()).values(), *tensors_of(reach(more, {})).values()]
        if self._request.nudges:
            storages.rewrite(tensors, lambda values: nudged(values, self._request.nudges))
        if self._widening:
            self._widening.widen(tensors)
            self._stack.enter_context(self._widening)
            self._stack.enter_context(resolution_refused())

    def _compiled_call(self, entry: boundary.Entry, call: Callable[[], Any]) -> Any:
        if entry.is_part_of_eager:
            return call()
        arguments = arguments_of(entry)
        given = [("", entry.owner), *((f".{name}", value) for name, value in arguments)]
        newcomers = self._state.witness(entry.name, given)
        if not self._has_started and self._recorder:
            self._start(*arguments)
            self._recorder.start()
        elif newcomers and self._recorder and threading.current_thread() is threading.main_thread():
            self._recorder.meet(newcomers)
        if not self._widening:
            return call()
        self._widening.keeps_rounding = False
        result = call()
        self._widening.keeps_rounding = self._report.current_call is None
        return result

    def _own_pass(self, roots: Sequence[Any]) -> Callable[[], None]:
        recorder = self._recorder
        is_in_order = self._has_started and threading.current_thread() is threading.main_thread()
        if not (recorder and is_in_order and recorder.wants_pass() and any(map(is_real, roots))):
            return lambda: None
        found = backward.gradient_targets(roots, _leaves_of(self._state.find()))
        leaves = {name: tensor for name, tensor in found.items() if tensor.is_leaf}
        return lambda: recorder.own_pass(leaves)

    def _run_top_level(self) -> None:
        try:
            self._program.run()
        except SystemExit as exit_request:
            if exit_request.code or self._request.calls:
                raise
        self._report.random |= settings.drew_random_numbers()
        if self._recorder and self._has_started:
            state = self._state.find()
            self._recorder.state(state)
            self._differentiate_script(self._recorder, state)
        elif self._recorder:
            self._start()
        with unobserved():
            self._bind_inputs()
        if self._recorder and self._request.calls:
            self._recorder.start()

    def _differentiate_script(self, recorder: Recorder, state: dict[str, Reached]) -> None:
        results, recorder.script_results = recorder.script_results, None
        if not results:
            return
        if self._widening:
            self._widening.keeps_rounding = False
        runner = backward.Backward(self._request.seed, 0)
        with self._report.muted():
            added = add_pass(runner, results, _leaves_of(state), self._own_passes)
        # Long after a result was made, the script may well have written to what the compiler saved.
        if self._request.compiled and "modified by an inplace operation" in str(added.error):
            added.error = None
        self._report_if_partial(added)
        recorder.gradients(added.gradients, state)

    def _report_if_partial(self, added: AddedPass) -> None:
        report = self._report
        if added.error:
            failure = describe_failure(added.error, report.places, report.current_call)
            report.send("partial_pass", **failure)
        elif added.is_partial:
            report.send("partial_pass")

    def _bind_inputs(self) -> None:
        stored = read_tensors(self._request.input_file) if self._request.input_file else {}
        for entry in self._request.inputs:
            tensor = stored[entry.name].to(entry.device).requires_grad_(entry.grad)
            self._state.add_input(entry.name, tensor)
            self._namespace[entry.name] = tensor

    def _run_call(self, index: int, text: str) -> _Call:
        self._report.current_call = index
        self._report.send("call", index=index)
        call = _Call(index, text, self._request.seed)
        earlier = tensors_of(self._state.find())
        if self._widening:
            self._widening.keeps_rounding = False
            self._widening.widen(earlier.values())
        if self._recorder:
            self._recorder.moment = f"call{index}"
        self._own_passes.begin_call()
        self._state.begin_call()
        if self._request.bench:
            self._rewinds.append(Rewind(earlier.values(), self._rewinds[-1] if index else None))

        start = time.perf_counter()
        result = eval(call.code, self._namespace)
        call.first_seconds = time.perf_counter() - start
        structure, count = self._follow_up(call, result, earlier)
        if self._request.bench:
            self._rewinds[index].note_writes()
        self._report.random |= settings.drew_random_numbers()
        self._report.send("result", index=index, structure=structure, outputs=count)
        return call

    def _follow_up(
        self, call: _Call, result: Any, earlier: dict[str, torch.Tensor]
    ) -> tuple[str, int]:
        """Runs the backward pass, and records. Returns the structure and the number of outputs."""
        structure, outputs = flatten(result)
        within = reach([("result", result)], {})
        counted = set(map(id, outputs))
        inner = (tensor for tensor in tensors_of(within).values() if id(tensor) not in counted)
        roots = [*outputs, *(tensor for tensor in inner if not tensor.is_leaf)]

        state = self._state.find()
        named = earlier | _leaves_of(state)
        retain = self._is_needed_later(call, state)
        start = time.perf_counter()
        added = add_pass(call.backward, roots, named, self._own_passes, retain)
        call.first_seconds += time.perf_counter() - start
        call.targets = added.targets
        call.trains = bool(added.targets) and any(map(backward.needs_gradients, outputs))
        # A timing without the pass would look like a gain.
        if added.error and (self._request.expects_error or self._request.bench):
            raise added.error
        self._report_if_partial(added)
        if self._recorder:
            self._recorder.outputs(outputs, within)
            self._recorder.gradients(added.gradients, state)
            self._recorder.state(state)
        return structure, len(outputs)

    def _is_needed_later(self, call: _Call, state: dict[str, Reached]) -> bool:
        """Whether a later call may differentiate through this one, as through a hidden state."""
        is_last = call.index + 1 == len(self._request.calls)
        return not is_last and any(not tensor.is_leaf for tensor in tensors_of(state).values())

    def _repeatable(self, call: _Call) -> Repeatable:
        namespace = self._namespace

        def forward() -> Any:
            self._own_passes.roots.clear()
            return eval(call.code, namespace)

        def forward_and_backward() -> object:
            return call.backward.run(flatten(forward())[1], call.targets)

        # Taking a result apart costs as much as a small kernel, so only gradients pay for it.
        run = forward_and_backward if call.trains else forward
        return Repeatable(run, self._rewinds[call.index], call.first_seconds)


@contextmanager
def _warnings_logged(report: Report) -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        report.log(f"{category.__name__}: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _run(
    request: Request, mode: Mode, report: Report, file: ResultFile | None, sequel: Sequel
) -> None:
    with fresh_program(request) as program:
        try:
            with ExitStack() as stack:
                stack.enter_context(imports_confined(request.tree))
                stack.enter_context(residue.LIBRARIES.imports_followed())
                stack.enter_context(mode(request, report))
                stack.enter_context(settings.settings_restored(report))
                stack.enter_context(_warnings_logged(report))
                _Execution(request, report, program, stack).run(file, sequel)
        except (Exception, SystemExit) as error:
            report.send("error", **describe_failure(error, report.places, report.current_call))
        finally:
            sources = list(program.sources())
            report.operation_names |= names.operations_in(text for text, _ in sources)
            report.is_spent |= residue.is_left_by(sources) or gpu.is_lost()


def execute(request: Request, mode: Mode, events: Events, sequel: Sequel = ()) -> None:
    """Sends every event of the request. Whatever the program does, the last is `done`."""
    report = Report(events, Places(request.file, request.folder))
    if request.bench:
        gc.collect()  # Or the compilation that is timed may pay for the garbage of earlier runs.
    with open(request.result_file or os.devnull, "wb") as stream:
        file = ResultFile(stream, request.float32_will_do) if request.result_file else None
        _run(request, mode, report, file, sequel)
        if file:
            file.finish()
    if report.state_bytes > _LARGE_STATE_BYTES:
        gc.collect()  # A model is full of cycles, and the next run needs its room.
    sys.stdout.flush()
    sys.stderr.flush()
    report.done()
