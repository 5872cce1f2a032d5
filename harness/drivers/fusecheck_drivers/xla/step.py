"""One call of a case, with its backward pass, as a single jitted function."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from fusecheck_drivers.core.backward import cotangent
from fusecheck_drivers.core.result_file import as_tensor
from fusecheck_drivers.core.results import flatten
from fusecheck_drivers.xla.translate import RULES, Array, to_jax, translate

# Takes the case's inputs, and returns the call's result.
Call = Callable[..., Any]


def _run(call: Call, inputs: Sequence[torch.Tensor]) -> tuple[str, list[torch.Tensor]]:
    structure, outputs = flatten(call(*inputs))
    return structure, [as_tensor(output) for output in outputs]


def _capture(
    call: Call, inputs: Sequence[torch.Tensor], written: Sequence[int]
) -> Callable[..., list[Array]]:
    """The function returns the call's outputs, and then the new values of the written inputs."""

    def pure(*tensors: torch.Tensor) -> list[torch.Tensor]:
        own = [tensor.clone() for tensor in tensors]
        return [*_run(call, own)[1], *(own[index] for index in written)]

    decompositions = {
        operation: decomposition
        for operation, decomposition in torch.export.default_decompositions().items()
        if operation.overloadpacket.__name__ not in RULES
    }
    tracer = make_fx(torch.func.functionalize(pure), decompositions)
    return translate(tracer(*(tensor.detach() for tensor in inputs)))


class Step:
    """Calling it runs the step to its end. Written inputs are donated, so XLA updates in place."""

    def __init__(self, call: Call, inputs: Sequence[torch.Tensor], seed: int, index: int) -> None:
        copies = [tensor.detach().clone().requires_grad_(tensor.requires_grad) for tensor in inputs]
        self.structure, outputs = _run(call, copies)
        self._written = [i for i, tensor in enumerate(copies) if tensor._version > 0]
        self._roots = [k for k, output in enumerate(outputs) if output.requires_grad]
        self._leaves = [
            i for i, tensor in enumerate(copies) if tensor.requires_grad and self._roots
        ]
        self.output_count = len(outputs)
        cotangents = [cotangent(outputs[k], seed, index, k) for k in self._roots]

        self._expected = [*outputs, *(copies[i] for i in self._written)]
        if self._leaves:
            self._expected += torch.autograd.grad(
                [outputs[k] for k in self._roots],
                [copies[i] for i in self._leaves],
                cotangents,
                materialize_grads=True,
            )

        self._forward = _capture(call, inputs, self._written)
        self._input_count = len(inputs)
        self._arguments = jax.block_until_ready([to_jax(t) for t in (*inputs, *cotangents)])
        self._jitted = jax.jit(
            self._train if self._leaves else self._forward, donate_argnums=self._written
        )

    def _train(self, *arguments: Array) -> list[Array]:
        def from_leaves(*leaves: Array) -> tuple[list[Array], list[Array]]:
            inputs = dict(enumerate(arguments[: self._input_count]))
            inputs.update(zip(self._leaves, leaves, strict=True))
            results = self._forward(*inputs.values())
            return [results[k] for k in self._roots], results

        _, pull, results = jax.vjp(from_leaves, *(arguments[i] for i in self._leaves), has_aux=True)
        return [*results, *pull(list(arguments[self._input_count :]))]

    def __call__(self) -> list[Array]:
        results: list[Array] = self._jitted(*self._arguments)
        for result in results:
            result.block_until_ready()
        for position, index in enumerate(self._written, self.output_count):
            self._arguments[index] = results[position]
        return results

    def run_first(self) -> float:
        """Returns the seconds of the first run, and raises unless its results are PyTorch's."""
        start = time.perf_counter()
        results = self()
        seconds = time.perf_counter() - start
        for result, expected in zip(results, self._expected, strict=True):
            # This looks for a wrong translation, not for rounding, so it is lenient.
            tolerance = 1e-3 if expected.element_size() > 2 else 5e-2
            wanted = expected.detach().double()
            scale = wanted.nan_to_num(0, 0, 0).abs().max().item() if wanted.numel() else 0
            torch.testing.assert_close(
                torch.from_numpy(np.array(result, np.float64)),
                wanted,
                rtol=tolerance,
                atol=tolerance * scale,
                equal_nan=True,
            )
        self._expected = []
        return seconds
