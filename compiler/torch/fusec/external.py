"""An operator that PyTorch computes in the middle of a program, on libfusec's memory."""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch.fx import Node, map_arg

from fusec import library
from fusec.device import Device, note_failure
from fusec.nodes import results_of, value_of

_owners: dict[int, torch.Tensor] = {}  # the results that libfusec is using
_owner_numbers = itertools.count(1)


def _number(value: library.Value) -> int | float:
    number: int | float = value.real if value.kind == library.Kind.FLOAT else value.integer
    return number


class ExternalNode:
    """libfusec calls `function` for as long as this lives."""

    release = library.ReleaseFunction(lambda _, owner: _owners.pop(owner) is None)

    def __init__(self, node: Node, device: Device) -> None:
        self._node = node
        self._device = device
        inputs = node.all_input_nodes
        self.operands = [given for given in inputs if isinstance(value_of(given), torch.Tensor)]
        self.numbers = [given for given in inputs if given not in self.operands]
        self.results = [i for i, value in enumerate(results_of(node)) if value is not None]
        self.function = library.ExternalFunction(self._call)

    def _call(self, _: int, call: Any) -> bool:
        try:
            self._compute(call.contents)
        except BaseException as failure:
            note_failure(failure)
            return False
        return True

    def _compute(self, call: library.ExternalCall) -> None:
        borrow = self._device.borrow
        given: dict[Node, Any] = {n: borrow(call.operands[i]) for i, n in enumerate(self.operands)}
        given.update((n, _number(call.numbers[i])) for i, n in enumerate(self.numbers))
        arguments, keywords = map_arg((self._node.args, self._node.kwargs), given.__getitem__)
        returned = self._node.target(*arguments, **keywords)
        results = returned if isinstance(returned, tuple | list) else (returned,)
        for place, index in enumerate(self.results):
            sizes, _, dtype = call.results[place].layout()
            if results[index] is not None and 0 not in sizes:
                # Tracing is wrong about a few dtypes, and the rest of the graph goes by it.
                result = results[index].resolve_neg().to(dtype)
                call.results[place].describe(result, self._device.kind)
                self._device.show(result)
                call.owners[place] = number = next(_owner_numbers)
                _owners[number] = result
