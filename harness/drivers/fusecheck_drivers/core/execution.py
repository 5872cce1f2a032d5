"""Runs one request: the program, then each call and its backward pass, then the timings."""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

import torch

from fusecheck_drivers.core import names, settings
from fusecheck_drivers.core.backward import Backward
from fusecheck_drivers.core.channel import Events, Recording
from fusecheck_drivers.core.failure import describe_failure
from fusecheck_drivers.core.parameters import module_tensors
from fusecheck_drivers.core.places import CALL_FILE, Places
from fusecheck_drivers.core.program import Program, fresh_program
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request
from fusecheck_drivers.core.results import as_tensor, flatten
from fusecheck_drivers.core.tensor_file import read_tensors, snapshot, write_tensors
from fusecheck_drivers.core.timing import best_time

# Gives `torch.compile` its meaning while the program runs, and reports what the compiler does.
Mode = Callable[[Request, Report], AbstractContextManager[object]]


class _Call:
    def __init__(self, index: int, text: str, seed: int) -> None:
        self.index = index
        self.code = compile(text.strip(), CALL_FILE, "eval", dont_inherit=True)
        self.backward = Backward(seed, index)
        self.first_seconds = 0.0


class _Execution:
    def __init__(self, request: Request, report: Report) -> None:
        self._request = request
        self._report = report
        self._namespace: dict[str, Any] = {}
        self._inputs: dict[str, torch.Tensor] = {}
        self._results: dict[str, torch.Tensor] = {}

    def run(self, program: Program) -> None:
        request = self._request
        self._namespace = vars(program.module)
        settings.seed_generators(request.seed)
        self._run_top_level(program)
        self._bind_inputs()
        calls = [self._run_call(index, text) for index, text in enumerate(request.calls)]
        if request.bench_seconds is not None:
            # Only now, because a repeat may change what the next call reads.
            for call in calls:
                self._time(call, request.bench_seconds)

    def write_results(self) -> None:
        if self._request.result_file:
            write_tensors(self._request.result_file, self._results)

    def _run_top_level(self, program: Program) -> None:
        try:
            program.run()
        except SystemExit as exit_request:
            if exit_request.code or self._request.calls:
                raise
        self._report.random |= settings.drew_random_numbers()

    def _bind_inputs(self) -> None:
        stored = read_tensors(self._request.input_file) if self._request.input_file else {}
        for entry in self._request.inputs:
            tensor = stored[entry.name].to(entry.device)
            self._inputs[entry.name] = tensor.requires_grad_(entry.grad)
        self._namespace.update(self._inputs)

    def _checked_tensors(self) -> dict[str, torch.Tensor]:
        return {**self._inputs, **module_tensors(self._namespace)}

    def _run_call(self, index: int, text: str) -> _Call:
        self._report.current_call = index
        self._report.send("call", index=index)
        call = _Call(index, text, self._request.seed)

        start = time.perf_counter()
        structure, outputs = flatten(eval(call.code, self._namespace))
        tensors = self._checked_tensors()
        gradients = call.backward.run(outputs, tensors)
        call.first_seconds = time.perf_counter() - start

        if self._request.result_file:
            self._keep(index, {f"out{k}": as_tensor(output) for k, output in enumerate(outputs)})
            self._keep(index, {f"grad.{name}": tensor for name, tensor in gradients.items()})
            self._keep(index, {f"input.{name}": tensor for name, tensor in tensors.items()})
        self._report.random |= settings.drew_random_numbers()
        self._report.send("result", index=index, structure=structure, outputs=len(outputs))
        return call

    def _keep(self, index: int, tensors: dict[str, torch.Tensor]) -> None:
        for name, tensor in tensors.items():
            self._results[f"call{index}.{name}"] = snapshot(tensor)

    def _time(self, call: _Call, seconds: float) -> None:
        self._report.current_call = call.index
        namespace = self._namespace
        tensors = self._checked_tensors()

        def forward() -> Any:
            return eval(call.code, namespace)

        def forward_and_backward() -> object:
            return call.backward.run(flatten(forward())[1], tensors)

        # Taking a result apart costs as much as a small kernel, so only gradients pay for it.
        trains = any(as_tensor(output).requires_grad for output in flatten(forward())[1])
        best = best_time(forward_and_backward if trains else forward, seconds)
        self._report.send(
            "timing", index=call.index, seconds=best, first_seconds=call.first_seconds
        )


@contextmanager
def _warnings_logged(report: Report) -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        report.log(f"{category.__name__}: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _write_comparable_results(request: Request, mode: Mode, report: Report) -> None:
    """Runs again with eager's random numbers, and keeps only the values.

    Doing so in the first place would report other kernels than the user's: dropout would not fuse.
    """
    recording = Recording()
    execute(replace(request, eager_generator=True, bench_seconds=None), mode, recording)
    for error in recording.named("error"):
        report.send(error.pop("event"), **error)


def execute(request: Request, mode: Mode, events: Events) -> None:
    """Sends every event of the request. Whatever the program does, the last is `done`."""
    report = Report(events, Places(request.file, request.folder))
    execution = _Execution(request, report)
    finished = False
    with fresh_program(request) as program:
        try:
            with mode(request, report), settings.settings_restored(), _warnings_logged(report):
                execution.run(program)
            finished = True
        except (Exception, SystemExit) as error:
            report.send("error", **describe_failure(error, report.places, report.current_call))
        report.operation_names |= names.operations_in(program.sources())
    execution.write_results()
    if finished and request.result_file and report.own_generator and not request.eager_generator:
        _write_comparable_results(request, mode, report)
    sys.stdout.flush()
    sys.stderr.flush()
    report.done()
