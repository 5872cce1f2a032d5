"""Records all that a run produces or changes, under the names of "Results" in docs/protocol.md."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import keystr, tree_flatten_with_path

from fusecheck_drivers.core.backward import is_inside_a_pass
from fusecheck_drivers.core.boundary import Entry
from fusecheck_drivers.core.reach import Hold, Reached, is_array, modules_of, reach
from fusecheck_drivers.core.result_file import ResultFile
from fusecheck_drivers.core.results import Output, flatten
from fusecheck_drivers.core.state import State, is_witnessed, tensors_of

TOP_LEVEL = "top"
_MOST_COMPILED_CALLS = 10_000  # Of one function, in one call of the case or at its top level.
_MOST_PASSES = 3  # Likewise.
_MOST_ELEMENTS_OF_A_PASS = (
    1 << 16
)  # In each gradient; the whole of a large one would double the cost.


def arguments_of(entry: Entry) -> list[tuple[str, Any]]:
    """Each argument, or each item of one that is a container, with the way to it."""
    given = {**{f"arg{i}": value for i, value in enumerate(entry.arguments)}, **entry.keywords}
    return [
        (name + keystr(path), value)
        for name, argument in given.items()
        for path, value in tree_flatten_with_path(argument)[0]
    ]


def is_real(value: Any) -> bool:
    """Under `vmap`, `grad` or a tracer, a tensor has no values of its own to read."""
    return (
        isinstance(value, torch.Tensor)
        and not torch._C._functorch.is_functorch_wrapped_tensor(value)
        and bool(reach([("", value)], {}))
    )


def _first_rows(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.numel() <= _MOST_ELEMENTS_OF_A_PASS or tensor.layout != torch.strided:
        return tensor
    return tensor[: max(1, len(tensor) * _MOST_ELEMENTS_OF_A_PASS // tensor.numel())]


def _differentiable_in(result: Any) -> list[torch.Tensor]:
    held = (each for each, hold in reach([("", result)], {}).values() if hold is not Hold.OPTIONAL)
    return [tensor for tensor in held if is_real(tensor) and not tensor.is_leaf]


def _weights_of(roots: Sequence[tuple[str, Any]]) -> list[torch.Tensor]:
    tensors = tensors_of(reach(roots, {})).values()
    buffers = (each for _, module in modules_of(roots) for each in module.buffers(recurse=False))
    weights = (
        tensor
        for tensor in tensors
        if isinstance(tensor, torch.nn.Parameter) or (tensor.is_leaf and tensor.requires_grad)
    )
    return list(filter(is_real, (*weights, *buffers)))


class Recorder:
    """With `only`, it records just the outputs and those results, and nothing of their past."""

    def __init__(self, file: ResultFile, state: State, only: Container[str] | None) -> None:
        self.moment = TOP_LEVEL
        self.script_results: list[torch.Tensor] | None = None  # A list collects the first few.
        self._file = file
        self._state = state
        self._only = only
        self._before: dict[str, str | None] = {}
        # By id, and with the tensor, so that the id stays its own.
        self._noted: dict[int, tuple[Any, str | None]] = {}
        self._has_foreign_backend = False
        self._entries: Counter[tuple[str, str]] = Counter()
        self._passes: Counter[str] = Counter()
        self._earlier: list[tuple[str, torch.Tensor, str]] = []

    def _add(self, name: str, value: Any, has_layout: bool = True, **more: Any) -> str | None:
        """Returns the name that its data is stored under."""
        is_output = name.startswith("out")
        name = f"{self.moment}.{name}"
        if self._only is not None and name not in self._only and not is_output:
            return None
        return self._file.add(name, value, has_layout, **more)

    def _note(self, value: Any) -> str | None:
        return self._file.store(value) if self._only is None else None

    def start(self) -> None:
        """Notes the state as it is, for later changes to start from."""
        for name, (value, _) in self._state.find().items() if self._only is None else ():
            self._before[name] = self._note(value)
            self._noted[id(value)] = value, None

    def meet(self, newcomers: Sequence[tuple[str, Any]]) -> None:
        """Notes the weights of a model that was made since, as it first goes into compiled code."""
        for tensor in _weights_of(newcomers) if self._only is None else ():
            if id(tensor) not in self._noted:
                self._noted[id(tensor)] = tensor, self._note(tensor)

    def compiled_call(self, entry: Entry, call: Callable[[], Any]) -> Any:
        """A listener of the boundary. Calls on other threads come in no steady order."""
        self._has_foreign_backend |= entry.has_foreign_backend
        if entry.is_part_of_eager or threading.current_thread() is not threading.main_thread():
            return call()
        self._entries[self.moment, entry.name] += 1
        ordinal = self._entries[self.moment, entry.name]
        if ordinal > _MOST_COMPILED_CALLS:
            return call()
        prefix = f"compiled.{entry.name}#{ordinal}"
        tensors = [(name, value) for name, value in arguments_of(entry) if is_real(value)]
        before = [self._note(tensor) for _, tensor in tensors]
        result = call()
        self._compiled_result(prefix, result)
        if self.script_results is not None and ordinal <= _MOST_PASSES and not is_inside_a_pass():
            self.script_results += _differentiable_in(result)
        for (name, tensor), data in zip(tensors, before, strict=True):
            self._add(f"{prefix}.{name}", tensor, before=data, optional=True)
        return result

    def _compiled_result(self, prefix: str, result: Any) -> None:
        """A loop may run once more in another run, so all is optional, and counts show a loss."""
        within = reach([("result", result)], {})
        for path, (value, hold) in within.items():
            if (is_real(value) or is_array(value)) and not isinstance(value, torch.nn.Parameter):
                self._add(f"{prefix}.{path}", value, has_layout=hold is Hold.USERS, optional=True)
        numbers = (each for each in flatten(result)[1] if type(each) in (bool, int, float, complex))
        held = [value for value, hold in within.values() if hold is not Hold.OPTIONAL]
        derived = sum(getattr(value, "grad_fn", None) is not None for value in held)
        facts = {f"number {index}": number for index, number in enumerate(numbers)}
        facts |= {"count of tensors": len(held), "count of differentiable tensors": derived}
        for name, fact in facts.items():
            self._add(f"{prefix}.result's {name}", fact, optional=True)

    def wants_pass(self) -> bool:
        return self._passes[self.moment] < _MOST_PASSES

    def own_pass(self, leaves: Mapping[str, torch.Tensor]) -> None:
        """Records what the program's own `backward()` gave, since `zero_grad` will wipe it out,
        and Adam's step shows nothing of its scale."""
        self._passes[self.moment] += 1
        for name, leaf in leaves.items():
            if is_real(leaf.grad):
                name = f"grad.{name} in backward pass {self._passes[self.moment]}"
                self._add(name, _first_rows(leaf.grad), has_layout=False, optional=True)

    def outputs(self, outputs: Sequence[Output], within: Mapping[str, Reached]) -> None:
        """`within` is all that can be reached in the result, the outputs included."""
        paths = {id(value): path for path, (value, _) in reversed(list(within.items()))}
        for index, output in enumerate(outputs):
            self._output(f"out{index}", output, path=paths.get(id(output)))
        counted = set(map(id, outputs))
        for path, (value, hold) in within.items():
            if id(value) not in counted:
                self._output(f"within.{path}", value, **hold.facts)

    def _output(self, name: str, value: Any, **more: Any) -> None:
        data = self._add(name, value, **more)
        if data and self._only is None and isinstance(value, torch.Tensor):
            self._earlier.append((f"{self.moment}.later.{name}", value.detach(), data))

    def gradients(
        self, gradients: Mapping[str, torch.Tensor], named: Mapping[str, Reached]
    ) -> None:
        for name, gradient in gradients.items():
            is_optional = name not in named or named[name].hold is Hold.OPTIONAL
            # The layout of a gradient is the compiler's to choose, until it becomes a `.grad`.
            self._add(f"grad.{name}", gradient, has_layout=False, optional=is_optional)

    def _required_of(self, state: Mapping[str, Reached]) -> set[str]:
        """The new state that eager must have too. Outside models, a backend may keep tensors of its
        own, and a script may keep what it found by comparing compiled code with eager."""
        new = {name for name in state.keys() - self._before if state[name].hold is Hold.USERS}
        if new and (self._has_foreign_backend or self.moment == TOP_LEVEL):
            models = self._state.model_prefixes()
            return {name for name in new if name.startswith(models)}
        return new

    def state(self, state: Mapping[str, Reached]) -> None:
        required = self._required_of(state)
        for name, (value, hold) in state.items():
            # The arrays of a script are as likely to hold its timings as its results.
            if self.moment != TOP_LEVEL or isinstance(value, torch.Tensor):
                _, when_met = self._noted.get(id(value), (None, None))
                facts = hold.facts | {"required": name in required}
                facts["free_strides"] |= is_witnessed(name)
                before = self._before.get(name, when_met)
                self._before[name] = self._add(f"input.{name}", value, before=before, **facts)
        self._noted = {id(value): (value, None) for value, _ in state.values()}

    def look_back(self) -> None:
        """Records again the outputs of every call but the last."""
        for name, tensor, before in self._earlier:
            # PyTorch itself refuses to read a CUDA graph's output once a replay has overwritten it.
            if not name.startswith(f"{self.moment}.") and not tensor.is_cuda:
                self._file.add(name, tensor, has_layout=False, before=before)
