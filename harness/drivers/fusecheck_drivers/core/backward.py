"""The backward pass that follows a call, with the cotangents of docs/protocol.md."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from fusecheck_drivers.core.patch import hidden_from_dynamo
from fusecheck_drivers.core.reach import in_steady_order


def _as_signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _shift_right(bits: torch.Tensor, count: int) -> torch.Tensor:
    """The unsigned shift, which int64 lacks. Its sums and products wrap just as unsigned ones."""
    return (bits >> count) & (2 ** (64 - count) - 1)


def cotangent(like: torch.Tensor, seed: int, call: int, output: int) -> torch.Tensor:
    first = _as_signed(seed + 1000003 * call + 10007 * output + 1)
    bits = (torch.arange(like.numel(), device="cpu") + first) * _as_signed(0x9E3779B97F4A7C15)
    bits = (bits ^ _shift_right(bits, 31)) * _as_signed(0xBF58476D1CE4E5B9)
    values = (2 * _shift_right(bits, 57) - 127).to(torch.float32) / 128
    return values.reshape(like.shape).to(like.device, like.dtype)


def _nodes_behind(tensors: Iterable[Any], ends: Container[Any] = ()) -> set[Any]:
    """The autograd nodes that lead to the tensors, as far back as `ends`."""
    pending = [getattr(tensor, "grad_fn", None) for tensor in tensors]
    nodes = set()
    while pending:
        node = pending.pop()
        if node is not None and node not in nodes and node not in ends:
            nodes.add(node)
            pending.extend(following for following, _ in node.next_functions)
    return nodes


def _is_leaf_node(node: Any) -> bool:
    return bool(node.name() == "torch::autograd::AccumulateGrad")


# It gets the roots of a pass that will fill `.grad`, and returns what to call after the pass.
PassListener = Callable[[Sequence[Any]], Callable[[], None]]


@contextmanager
def own_passes_watched(listener: PassListener) -> Iterator[list[Any]]:
    """Yields a list that collects the roots of the backward passes that the program runs."""
    roots: list[Any] = []
    run_backward = torch.autograd._engine_run_backward

    # The pass may be run from a compiled function, and Dynamo would then trace the listener.
    untraced = torch._dynamo.disable
    tell = untraced(lambda outputs: untraced(listener(outputs)))

    @hidden_from_dynamo
    def watch(
        outputs: Any, seeds: Any, keep: bool, create: bool, *more: Any, **options: Any
    ) -> Any:
        if not create:
            roots.extend(outputs)
        is_outermost = torch._C._current_graph_task_id() == -1
        afterwards = tell(outputs) if is_outermost and options.get("accumulate_grad") else None
        result = run_backward(outputs, seeds, keep, create, *more, **options)
        if afterwards:
            afterwards()
        return result

    torch.autograd._engine_run_backward = watch
    try:
        yield roots
    finally:
        torch.autograd._engine_run_backward = run_backward


def was_differentiated(outputs: Iterable[Any], own_roots: Iterable[Any]) -> bool:
    """Whether the program's own passes went through these outputs' graph, and so used it up."""
    return not all(map(_is_leaf_node, _nodes_behind(outputs) & _nodes_behind(own_roots)))


def gradient_targets(
    outputs: Sequence[Any], named: Mapping[str, torch.Tensor]
) -> dict[str, torch.Tensor]:
    """The tensors whose gradients are checked: all that the outputs were computed from.

    `named` has leaves, and may have results of earlier work. The pass ends at those, so that their
    own graph is not used up, unless a parameter lies behind.
    """
    ends = {tensor.grad_fn for tensor in named.values()}
    nodes = filter(_is_leaf_node, _nodes_behind(outputs, ends))
    leaves = {id(node.variable): node.variable for node in nodes}
    leaves |= {id(output): output for output in outputs if getattr(output, "requires_grad", False)}
    targets = {
        name: tensor
        for name, tensor in named.items()
        if tensor.requires_grad
        and (id(tensor) in leaves or not tensor.is_leaf or isinstance(tensor, torch.nn.Parameter))
    }
    unnamed = leaves.keys() - set(map(id, [*targets.values(), *outputs]))
    for index, tensor in enumerate(in_steady_order(leaves[key] for key in unnamed)):
        targets[f"<unnamed tensor {index}>"] = tensor
    return targets


def _gradients(roots: Any, targets: Any, cotangents: Any, retain: bool) -> Any:
    try:
        return torch.autograd.grad(roots, targets, cotangents, retain, allow_unused=True)
    except RuntimeError as error:
        # A backward graph that was compiled to reuse its saved tensors cannot be kept.
        if not retain or "donated buffers" not in str(error):
            raise
    return torch.autograd.grad(roots, targets, cotangents, allow_unused=True)


class Backward:
    """The backward pass of one call. It makes each cotangent once, so repeats can be timed."""

    def __init__(self, seed: int, call: int) -> None:
        self._seed = seed
        self._call = call
        self._cotangents: dict[tuple[int, torch.Size], torch.Tensor] = {}

    def _cotangent(self, index: int, root: torch.Tensor) -> torch.Tensor:
        key = (index, root.shape)
        if key not in self._cotangents:
            self._cotangents[key] = cotangent(root, self._seed, self._call, index)
        return self._cotangents[key]

    def run(
        self, outputs: Sequence[Any], targets: Mapping[str, torch.Tensor], retain: bool = False
    ) -> dict[str, torch.Tensor]:
        """Returns the gradient of each of `targets` that has one."""
        roots = {
            index: output
            for index, output in enumerate(outputs)
            if isinstance(output, torch.Tensor) and output.requires_grad
        }
        if not roots or not targets:
            return {}
        cotangents = [self._cotangent(index, root) for index, root in roots.items()]
        found = _gradients(list(roots.values()), list(targets.values()), cotangents, retain)
        return {name: found[i] for i, name in enumerate(targets) if found[i] is not None}
