"""The backward pass that follows a call, with the cotangents of docs/protocol.md."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from fusecheck_drivers.core.patch import Function, hidden_from_dynamo, untraced
from fusecheck_drivers.core.reach import in_steady_order

_DIFFERENTIATED = "differentiated by the program"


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


def _has_node(tensors: Iterable[Any], name: str) -> bool:
    return any(node.name().endswith(name) for node in _nodes_behind(tensors))


def lacks_a_derivative(outputs: Iterable[Any]) -> bool:
    return _has_node(outputs, "NotImplemented")


def needs_gradients(output: Any) -> bool:
    return isinstance(output, torch.Tensor) and bool(output.requires_grad)


def is_inside_a_pass() -> bool:
    return bool(torch._C._current_graph_task_id() != -1)


# It gets the roots of a pass that will fill `.grad`, and returns what to call after the pass.
PassListener = Callable[[Sequence[Any]], Callable[[], None]]


class OwnPasses:
    """Watches the program's own backward passes, after which no other can be added."""

    def __init__(self) -> None:
        self.roots: list[Any] = []  # Of those in this call that fill `.grad` or free the graph.
        self._is_paused = False

    @contextmanager
    def watched(self, listener: PassListener) -> Iterator[None]:
        run_backward = torch.autograd._engine_run_backward

        # The pass may be run from a compiled function, and Dynamo would then trace the listener.
        tell = untraced(lambda outputs: untraced(listener(outputs)))

        @hidden_from_dynamo
        def watch(
            outputs: Any, seeds: Any, keep: bool, create: bool, *more: Any, **options: Any
        ) -> Any:
            afterwards = None
            if not self._is_paused:
                fills_grad = options.get("accumulate_grad")
                if not create and (fills_grad or not keep):
                    self.roots.extend(outputs)
                if fills_grad and not is_inside_a_pass():
                    afterwards = tell(outputs)
            result = run_backward(outputs, seeds, keep, create, *more, **options)
            if afterwards:
                afterwards()
            return result

        torch.autograd._engine_run_backward = watch
        try:
            yield
        finally:
            torch.autograd._engine_run_backward = run_backward

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def _nodes(self) -> set[Any]:
        return {node for node in _nodes_behind(self.roots) if not _is_leaf_node(node)}

    def begin_call(self) -> None:
        for node in self._nodes():
            node.metadata[_DIFFERENTIATED] = True
        self.roots.clear()

    def untouched(self, outputs: Sequence[Any], indices: Iterable[int]) -> list[int]:
        """Leaves out the outputs that share a graph with this call's passes, and those that an
        earlier call differentiated."""
        used = self._nodes()

        def is_untouched(output: torch.Tensor) -> bool:
            node = output.grad_fn
            if node is not None and (node in used or _DIFFERENTIATED in node.metadata):
                return False
            return not used or used.isdisjoint(_nodes_behind([output]))

        return [index for index in indices if is_untouched(outputs[index])]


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
    leaves |= {id(output): output for output in outputs if needs_gradients(output)}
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


def _by_accumulating(roots: Any, targets: Any, cotangents: Any, retain: bool) -> Any:
    """Reentrant checkpointing allows only a pass that fills `.grad`, so that is put back."""
    kept = [(target, target.grad) for target in targets if target.is_leaf]
    try:
        for leaf, _ in kept:
            leaf.grad = None
        torch.autograd.backward(roots, cotangents, retain)
        return [target.grad if target.is_leaf else None for target in targets]
    finally:
        for leaf, gradient in kept:
            leaf.grad = gradient


def _by_asking(roots: Any, targets: Any, cotangents: Any, retain: bool) -> Any:
    return torch.autograd.grad(roots, targets, cotangents, retain, allow_unused=True)


def _gradients(way: Function, roots: Any, targets: Any, cotangents: Any, retain: bool) -> Any:
    try:
        return way(roots, targets, cotangents, retain)
    except RuntimeError as error:
        # A backward graph that was compiled to reuse its saved tensors cannot be kept.
        if not retain or "donated buffers" not in str(error):
            raise
    return way(roots, targets, cotangents, False)


class Backward:
    """The backward pass of one call. It makes each cotangent once, so repeats can be timed."""

    def __init__(self, seed: int, call: int) -> None:
        self._seed = seed
        self._call = call
        self._cotangents: dict[tuple[int, torch.Size], torch.Tensor] = {}
        self._ways: dict[tuple[int, ...], Function] = {}

    def _way_through(self, roots: Mapping[int, torch.Tensor]) -> Function:
        """It looks once for each set of outputs, since a repeat is timed."""
        key = tuple(roots)
        if key not in self._ways:
            is_reentrant = _has_node(roots.values(), "CheckpointFunctionBackward")
            self._ways[key] = _by_accumulating if is_reentrant else _by_asking
        return self._ways[key]

    def _cotangent(self, index: int, root: torch.Tensor) -> torch.Tensor:
        key = (index, root.shape)
        if key not in self._cotangents:
            self._cotangents[key] = cotangent(root, self._seed, self._call, index)
        return self._cotangents[key]

    def run(
        self, outputs: Sequence[Any], targets: Mapping[str, torch.Tensor], retain: bool = False
    ) -> dict[str, torch.Tensor]:
        """Returns the gradient of each of `targets` that has one."""
        roots = {index: output for index, output in enumerate(outputs) if needs_gradients(output)}
        if not roots or not targets:
            return {}
        cotangents = [self._cotangent(index, root) for index, root in roots.items()]
        way = self._way_through(roots)
        found = _gradients(way, list(roots.values()), list(targets.values()), cotangents, retain)
        return {name: found[i] for i, name in enumerate(targets) if found[i] is not None}
