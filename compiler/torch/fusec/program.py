"""A compiled piece, and its calls on real tensors."""

from __future__ import annotations

import ctypes
import functools
import json
import math
import os
import sys
import threading
import weakref
from array import array
from collections.abc import Sequence
from typing import Any

import torch

from fusec import library, nodes, sizes
from fusec.binder import binder
from fusec.device import Call, cpu, take_failure
from fusec.library import Status, array_of, checked, lib
from fusec.piece import Piece
from fusec.settings import PlanStep, settings
from fusec.translate import Translation

# A tensor of this many bytes would come from the system, page by page, in every call. Saved values
# and gradients as large therefore live in libfusec's heap, and backward frees them early.
_LARGE = 1 << 17

_WORDS = ctypes.sizeof(library.Tensor) // 8
_compiling = threading.RLock()


def _setting(name: str, override: str | None = None) -> bytes | None:
    return os.fsencode(os.environ.get(name, "") if override is None else override) or None


def _log(_: int, record: bytes) -> None:
    text = record.decode(errors="replace")
    if settings.observer:
        settings.observer.log(text)
    else:
        print(text, file=sys.stderr)


_on_log = library.TextFunction(_log)


def _options(piece: Piece) -> library.CompileOptions:
    file, line, function = piece.facts.place
    calls = [f"{nodes.source_of(node)[1]} ({node.target})".encode() for node in piece.host_calls]
    return library.CompileOptions(
        source=library.Source(function.encode(), os.fsencode(file), line),
        id=piece.facts.compile_id.encode(),
        is_backward=piece.facts.is_backward,
        host_calls=array_of(ctypes.c_char_p, calls),
        host_call_count=len(calls),
        trace=_setting("FUSEC_TRACE"),
        logs=_setting("FUSEC_LOGS", settings.logs),
        dumps=_setting("FUSEC_DUMP", settings.dumps),
        disable=_setting("FUSEC_DISABLE"),
        verify=_setting("FUSEC_VERIFY") == b"1",
        on_log=_on_log if settings.observer else library.TextFunction(),
    )


class Program:
    def __init__(self, piece: Piece, inputs: Sequence[Any]) -> None:
        self.piece = piece
        self.steps: list[PlanStep] = []  # only if something observes
        events: list[bytes] = []
        options = _options(piece)
        if settings.observer:
            options.on_event = library.TextFunction(lambda _, event: events.append(event))
        with piece.facts.device.entered(), _compiling:
            translation = Translation(piece, inputs)
            try:
                self.handle = checked(lib.fusec_compile, translation.graph, options)
            finally:
                translation.close()
        weakref.finalize(self, piece.facts.device.free_program, self.handle).atexit = False
        self.numbers = translation.numbers
        self.is_random = translation.is_random
        self.has_key = translation.has_key
        self._externals = translation.externals
        if settings.observer:
            parsed = list(map(json.loads, events))
            settings.observer.phases([event for event in parsed if event["event"] == "phase"])
            for step in (step for event in parsed for step in event.get("steps", ())):
                tags = filter(None, (operation.get("tag") for operation in step.pop("operations")))
                self.steps.append(PlanStep(step, [translation.sources[tag - 1] for tag in tags]))


@functools.lru_cache(maxsize=1024)
def _block_type(size: int) -> Any:
    """Memory of libfusec's heap, which goes back there with the last tensor on it."""
    release = functools.partial(lib.fusec_release, cpu.context)
    address = ctypes.addressof
    methods = {"__del__": lambda block: release(address(block), size)}
    return type("Block", (ctypes.c_char * size,), methods)


def _addresses(tensors: Any) -> Any:
    return memoryview(tensors).cast("B").cast("Q")[::_WORDS] if len(tensors) else array("Q")


class MismatchError(Exception):
    """The program assumes something that these inputs do not meet."""


class OverlapError(Exception):
    """An input that is written shares memory with another."""


class Binding:
    """A program, ready for inputs of one layout. One thread at a time may call its `run`.

    In a backward piece, that drops from the list of inputs what it has no more need of.
    """

    def __init__(self, program: Program, inputs: Sequence[Any]) -> None:
        self._program = program
        self._count = len(program.piece.tensors)
        self._device = program.piece.facts.device
        self._inputs = (library.Tensor * (self._count + program.has_key))()
        for described, tensor in zip(self._inputs[: self._count], inputs, strict=False):
            described.describe(tensor, self._device.kind)
        if program.has_key:
            self._inputs[-1].dtype = library.DTYPE_NUMBERS[torch.int64]
            self._inputs[-1].device = self._device.kind
        self._outputs = (library.Tensor * len(program.piece.outputs))()
        numbers = array_of(
            library.Value, [library.number_value(inputs[i]) for i in program.numbers]
        )
        self._run = library.Run(
            self._inputs,
            len(self._inputs),
            numbers,
            len(numbers),
            self._outputs,
            len(self._outputs),
        )
        self._error = library.Error()
        if not lib.fusec_describe_outputs(program.handle, self._run, self._error):
            is_mismatch = self._error.status == Status.MISMATCH
            raise MismatchError(self._error.text()) if is_mismatch else self._error.exception()

        self._input_addresses = _addresses(self._inputs)
        self._output_addresses = _addresses(self._outputs)
        pointers = program.handle, ctypes.addressof(self._run), ctypes.addressof(self._error)
        self._start = functools.partial(lib.fusec_run, *map(ctypes.c_void_p.from_param, pointers))
        self._plan_outputs()
        self._current: list[Any] = [None]  # the inputs of the call in progress
        if program.piece.facts.is_backward:
            self._plan_spending(inputs)
        self.run = self._device.wrap(self._choose_run(), self._run)

    def _plan_outputs(self) -> None:
        piece = self._program.piece
        self._from_pytorch: list[tuple[Any, Any, Any] | None] = []
        self._from_heap: list[tuple[int, Any, Any]] = []
        for index, (node, described) in enumerate(zip(piece.outputs, self._outputs, strict=True)):
            shape, strides, dtype = described.layout()
            if node not in piece.saved_only:
                strides = _like_traced(shape, strides, nodes.value_of(node))
            size = math.prod(shape) * dtype.itemsize
            is_passing = piece.facts.is_backward or node in piece.saved_only
            if size >= _LARGE and is_passing and self._device is cpu:
                self._from_heap.append((index, _block_type(size), (shape, strides, dtype)))
                self._from_pytorch.append(None)
            else:
                self._from_pytorch.append((shape, strides, dtype))
        self._run.allocates_outputs = bool(self._from_heap)

    def _plan_spending(self, inputs: Sequence[Any]) -> None:
        current = self._current

        def spend(_: int, index: int) -> None:
            current[0][index] = None

        spendable = [
            tensor.nbytes >= _LARGE and not isinstance(tensor, torch.nn.Parameter)
            for tensor in inputs[: self._count]
        ]
        self._run.is_spendable = (ctypes.c_bool * len(self._inputs))(*spendable)
        self._run.spend_input = library.SpendFunction(spend)

    def _choose_run(self) -> Call:
        layouts = [layout for layout in self._from_pytorch if layout]
        bind = binder(self._count, tuple(map(bool, self._from_pytorch)))
        run = bind(
            self._input_addresses,
            self._output_addresses,
            self._run,
            self._start,
            self._failure,
            self._device.empty_strided,
            *layouts,
        )
        is_random = self._program.is_random or self._program.has_key
        is_plain = not (is_random or self._run.spend_input or self._from_heap)
        return run if is_plain else functools.partial(self._run_with_extras, run)

    def _run_with_extras(self, run: Call, inputs: Sequence[Any]) -> list[Any]:
        if self._program.has_key:
            key = self._device.empty_strided((), (), torch.int64).random_()
            self._input_addresses[self._count] = key.data_ptr()
        elif self._program.is_random:
            self._run.seed = int(torch.empty((), dtype=torch.int64, device="cpu").random_())
        self._current[0] = inputs
        try:
            return self._with_heap_outputs(run(inputs))
        finally:
            self._current[0] = None

    def _with_heap_outputs(self, outputs: list[Any]) -> list[Any]:
        for index, block_type, (shape, strides, dtype) in self._from_heap:
            block = block_type.from_address(self._output_addresses[index])
            outputs[index] = torch.frombuffer(block, dtype=dtype).as_strided_(shape, strides)
        return outputs

    def _failure(self) -> BaseException:
        is_overlap = self._error.status == Status.OVERLAP
        return take_failure() or (OverlapError() if is_overlap else self._error.exception())


def _like_traced(
    shape: tuple[int, ...], strides: tuple[int, ...], traced: torch.Tensor
) -> tuple[int, ...]:
    """Some strides say nothing of memory, but PyTorch reads a memory format from them."""
    return tuple(
        stride
        if (size != 1 and 0 not in shape) or sizes.expression_of(own) is not None
        else int(own)
        for size, stride, own in zip(shape, strides, traced.stride(), strict=True)
    )
