"""Calls a piece: finds the program that suits its inputs, or compiles one.

Dynamo's guards do not know what libfusec assumed of a symbolic size, nor which strides a tensor
from an earlier step has. So one piece may come to have several programs.
"""

from __future__ import annotations

import logging
from typing import Any

from fusec.piece import Piece
from fusec.program import Binding, MismatchError, OverlapError, Program
from fusec.settings import settings

_MOST_PROGRAMS = 16
_MOST_LAYOUTS = 64
_log = logging.getLogger("fusec")


class Dispatcher:
    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.programs: list[Program] = []  # the newest first
        self._tensor_count = len(piece.tensors)
        self._idle: dict[tuple[Any, ...], list[Binding]] = {}

    def __call__(self, inputs: list[Any]) -> list[Any]:
        count = self._tensor_count
        # 0.0 and -0.0 are equal, but their texts are not.
        layouts = (*[(t.shape, t.stride()) for t in inputs[:count]], *map(repr, inputs[count:]))
        try:
            idle = self._idle[layouts]
            binding = idle.pop()
        except LookupError:
            binding = self._bind(inputs)
            if len(self._idle) >= _MOST_LAYOUTS:
                self._idle = {}
            idle = self._idle.setdefault(layouts, [])
        try:
            return binding(inputs)
        except OverlapError:
            return self._call_on_copies(inputs)
        finally:
            idle.append(binding)

    def _bind(self, inputs: list[Any]) -> Binding:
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

    def _call_on_copies(self, inputs: list[Any]) -> list[Any]:
        """Tensors may lie between one another's elements, as the columns of a matrix do."""
        written = [self.piece.tensors.index(node) for node in self.piece.written]
        copies = {index: inputs[index].clone() for index in written}
        outputs = self([copies.get(index, given) for index, given in enumerate(inputs)])
        for index, copy in copies.items():
            inputs[index].copy_(copy)
        return outputs
