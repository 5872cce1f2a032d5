"""Calls a piece: finds the program that suits its inputs, or compiles one.

Dynamo's guards do not know what libfusec assumed of a symbolic size, nor which strides a tensor
from an earlier step has. So one piece may come to have several programs.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch._C._dynamo.guards import TensorGuards

from fusec.piece import Piece
from fusec.program import Binding, MismatchError, OverlapError, Program
from fusec.settings import settings

_MOST_PROGRAMS = 16
_MOST_LAYOUTS = 64
_STATIC = {"dynamic_dims_sizes": None, "dynamic_dims_strides": None}
_log = logging.getLogger("fusec")


@dataclass(slots=True)
class _Layout:
    """The sizes, strides and numbers of some inputs."""

    fits: Callable[..., bool]  # a quick test for such inputs, which may miss them
    idle: list[Binding]


def _fits_nothing(*_inputs: Any) -> bool:
    return False


class Dispatcher:
    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.programs: list[Program] = []  # the newest first
        self._tensor_count = len(piece.tensors)
        self._layouts: dict[tuple[Any, ...], _Layout] = {}
        self._latest = _Layout(_fits_nothing, [])

    def _find_layout(self, inputs: Sequence[Any]) -> _Layout:
        count = self._tensor_count
        # 0.0 and -0.0 are equal, but their texts are not.
        key = (*[(t.shape, t.stride()) for t in inputs[:count]], *map(repr, inputs[count:]))
        layout = self._layouts.get(key)
        if layout is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts = {}
            fits = _fits_nothing if self.piece.numbers else TensorGuards(*inputs, **_STATIC).check
            layout = self._layouts[key] = _Layout(fits, [])
        self._latest = layout
        return layout

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        layout = self._latest
        idle = (layout if layout.fits(*inputs) else self._find_layout(inputs)).idle
        try:
            binding = idle.pop()
        except IndexError:
            binding = self._bind(inputs)
        try:
            return binding.run(inputs)
        except OverlapError:
            return self._call_on_copies(inputs)
        finally:
            idle.append(binding)

    def _bind(self, inputs: Sequence[Any]) -> Binding:
        reasons = []
        for program in self.programs:
            try:
                return Binding(program, inputs)
            except MismatchError as mismatch:
                reasons.append(str(mismatch))
        if reasons:
            self._note_recompile(reasons[0])
        program = Program(self.piece, inputs)
        self.programs = [program, *self.programs[: _MOST_PROGRAMS - 1]]
        return Binding(program, inputs)

    def _note_recompile(self, reason: str) -> None:
        facts = self.piece.facts
        if settings.observer:
            settings.observer.recompile(facts.compile_id, reason)
        elif len(self.programs) == _MOST_PROGRAMS:
            _log.warning("fusec keeps compiling %s again: %s", facts.place.function, reason)

    def _call_on_copies(self, inputs: Sequence[Any]) -> list[Any]:
        """Tensors may lie between one another's elements, as the columns of a matrix do."""
        written = [self.piece.tensors.index(node) for node in self.piece.written]
        copies = {index: inputs[index].clone() for index in written}
        outputs = self.run([copies.get(index, given) for index, given in enumerate(inputs)])
        for index, copy in copies.items():
            inputs[index].copy_(copy)
        return outputs
