"""Cuts an ATen graph into pieces for libfusec, and the steps that must stay in Python.

Most graphs are one piece. Python keeps what an external node cannot be: a tensor that is not plain
or is on another device, a size that depends on data, a custom operator, and the views among the
outputs, which must share memory as they would in an eager run.
"""

from __future__ import annotations

import functools
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node, map_arg

from fusec import nodes, sizes
from fusec.device import Device
from fusec.dispatch import Dispatcher
from fusec.nodes import aten, is_plain_tensor, results_of, root_of, value_of
from fusec.piece import GraphFacts, Piece

SAVED_ONLY = "fusec_saved_only"
"""Marks, in its `meta`, an output of a forward graph that only the backward graph will see."""

# Their result has the very strides of their first operand. Those of libfusec never have gaps.
_KEEPS_GAPS = (aten.copy, aten.diagonal_scatter, aten.select_scatter, aten.slice_scatter)


@dataclass
class Step:
    """`function` takes the values of `reads` as a list, and returns those of `writes`."""

    function: Callable[[list[Any]], list[Any]]
    reads: list[Node]
    writes: list[Node]


def _call_in_python(node: Node, values: list[Any]) -> list[Any]:
    given = dict(zip(node.all_input_nodes, values, strict=True))
    arguments, keywords = map_arg((node.args, node.kwargs), given.__getitem__)
    if node.op == "call_method":
        return [getattr(arguments[0], node.target)(*arguments[1:], **keywords)]
    # A saved tensor need not have the strides that it was traced with.
    is_reshape = node.target in (aten.view.default, aten._unsafe_view.default)
    return [(aten.reshape.default if is_reshape else node.target)(*arguments, **keywords)]


def _evaluate_size(
    expression: sizes.Expression, places: dict[sizes.Expression, int | None], values: list[Any]
) -> list[int]:
    known = {
        symbol: value if dim is None else value.shape[dim]
        for (symbol, dim), value in zip(places.items(), values, strict=True)
    }
    return [sizes.evaluate(expression, known)]


def _has_plain_values(node: Node, device: Device) -> bool:
    is_plain = (
        is_plain_tensor(value, device)
        or isinstance(value, torch.SymInt | torch.SymFloat | int | float)
        for given in node.all_input_nodes
        for value in (value_of(given),)
    )
    results = [result for result in results_of(node) if result is not None]
    return all(is_plain) and bool(results) and all(is_plain_tensor(r, device) for r in results)


def _is_work(node: Node) -> bool:
    """Whether a report should name it, if Python runs it."""
    if node.target is operator.getitem or nodes.is_view(node):
        return False
    return any(
        isinstance(value_of(n), torch.Tensor | tuple | list) for n in (node, *node.all_input_nodes)
    )


def _with_gaps(graph: Graph) -> set[Node]:
    """The results in which eager leaves gaps, whether or not tracing says so."""
    gapped: set[Node] = set()
    for node in graph.nodes:
        if nodes.packet_of(node) in _KEEPS_GAPS:
            base = node.args[0]
            if base in gapped or not sizes.fills_its_storage(value_of(base)):
                gapped.add(node)
    return gapped


class Schedule:
    def __init__(self, module: GraphModule, facts: GraphFacts) -> None:
        graph = module.graph
        self.inputs = graph.find_nodes(op="placeholder")
        self.outputs = list(graph.output_node().args[0])
        self.constants: dict[Node, Any] = {}
        self.steps: list[Step] = []
        self.dispatchers: list[Dispatcher] = []

        self._pieces: list[Piece] = []
        self._facts = facts
        self._open = Piece(facts)
        self._homes: dict[Node, Piece] = {}  # of the nodes that libfusec computes
        self._real: set[Node] = set()  # what Python has, or will have by the end of `steps`
        self._symbols: dict[sizes.Expression, tuple[Node, int | None]] = {}
        returned = dict.fromkeys(node for node in self.outputs if isinstance(node, Node))
        self._sharers = Counter(map(root_of, returned))
        self._exposed = {root_of(node) for node in returned if not node.meta.get(SAVED_ONLY)}
        self._gapped = _with_gaps(graph)
        for node in reversed(graph.nodes):
            passes_gaps_on = node in self._exposed and node in self._gapped
            if passes_gaps_on or nodes.packet_of(node) in nodes.READS_STORAGE:
                self._exposed.add(root_of(node.args[0]))

        for node in graph.nodes:
            if node.op == "get_attr":
                self.constants[node] = operator.attrgetter(node.target)(module)
                node.meta.setdefault("val", self.constants[node])
            self._place(node)
        self._close()
        for node in returned:
            self._return(node)
        self._fill_in_pieces()

    # ---- Who computes a node ----

    def _can_compute(self, size: Any) -> bool:
        expression = sizes.expression_of(size)
        return expression is None or sizes.can_compute(expression, self._symbols)

    def _is_size(self, node: Node) -> bool:
        """Then whoever needs it works it out from the symbols."""
        return isinstance(value_of(node), torch.SymInt) and self._can_compute(value_of(node))

    def _needs_no_step(self, node: Node) -> bool:
        is_settled = node.target is aten._assert_tensor_metadata.default
        return node.op == "output" or is_settled or self._is_size(node)

    def _is_for_libfusec(self, node: Node) -> bool:
        if node.target is operator.getitem:
            return node.args[0] in self._homes
        if not nodes.is_pytorchs(node) or not _has_plain_values(node, self._facts.device):
            return False
        if node.target is aten.copy_.default:
            return node.args[0].op == "placeholder" and isinstance(node.args[1], Node)
        tensors = [result for result in results_of(node) if result is not None]
        if node.target._schema.is_mutable or not all(
            self._can_compute(size) for tensor in tensors for size in tensor.shape
        ):
            return False
        if nodes.packet_of(node) in nodes.READS_STORAGE:
            base = node.args[0]
            if (
                base in self._real
                or nodes.is_view(base)
                or not sizes.fills_its_storage(value_of(base))
            ):
                return False
        if nodes.function_of(node.target) is None:
            # What tracing says of such results, or of their strides, is too often wrong.
            is_doubtful = len(results_of(node)) > 1 or node in self._exposed
            return not is_doubtful and not nodes.is_view(node)
        is_dense = node not in self._gapped and all(map(sizes.fills_its_storage, tensors))
        return is_dense or node not in self._exposed

    def _place(self, node: Node) -> None:
        if node.op in ("placeholder", "get_attr"):
            self._note_real(node)
        elif self._needs_no_step(node):
            pass
        elif self._is_for_libfusec(node):
            self._add_to_piece(node)
        else:
            self._add_to_python(node)

    # ---- Pieces ----

    def _take_in(self, node: Node) -> None:
        """Sees that the open piece has the node's value."""
        if self._homes.get(node) is self._open:
            return
        if node not in self._real and self._is_size(node):
            self._take_in_symbols(value_of(node))
            return
        self._make_real(node)
        is_tensor = isinstance(value_of(node), torch.Tensor)
        inputs = self._open.tensors if is_tensor else self._open.numbers
        if node not in inputs:
            inputs.append(node)

    def _take_in_symbols(self, size: Any) -> None:
        expression = sizes.expression_of(size)
        for symbol in sorted(() if expression is None else expression.free_symbols, key=str):
            self._take_in(self._symbols[symbol][0])

    def _add_to_piece(self, node: Node) -> None:
        if node.target is operator.getitem:
            home = self._homes[node.args[0]]
        else:
            for given in node.all_input_nodes:
                self._take_in(given)
            for size in (
                size for result in results_of(node) for size in getattr(result, "shape", ())
            ):
                self._take_in_symbols(size)
            home = self._open
        self._homes[node] = home
        home.nodes.append(node)
        if node.target is aten.copy_.default:
            home.written.append(node.args[0])

    def _close(self) -> None:
        if self._open.nodes or self._open.host_calls:
            self._pieces.append(self._open)
            self.steps.append(Step(list, [], self._open.outputs))
            self._open = Piece(self._facts)

    def _fill_in_pieces(self) -> None:
        """Their inputs and outputs are complete only now."""
        waiting = (step for step in self.steps if step.function is list)
        for step, piece in zip(waiting, self._pieces, strict=True):
            piece.tensors.sort()
            self.dispatchers.append(Dispatcher(piece))
            step.function = self.dispatchers[-1].run
            step.reads = piece.tensors + piece.numbers

    # ---- Python ----

    def _note_real(self, node: Node) -> None:
        self._real.add(node)
        value = value_of(node)
        if isinstance(value, torch.SymInt):
            candidates: list[tuple[int | None, Any]] = [(None, value)]
        else:
            is_plain = is_plain_tensor(value, self._facts.device)
            candidates = list(enumerate(value.shape)) if is_plain else []
        for dim, size in candidates:
            expression = sizes.expression_of(size)
            if expression is not None and expression.is_Symbol:
                self._symbols.setdefault(expression, (node, dim))

    def _add_step(self, node: Node) -> None:
        for given in node.all_input_nodes:
            self._make_real(given)
        function = functools.partial(_call_in_python, node)
        self.steps.append(Step(function, node.all_input_nodes, [node]))
        self._note_real(node)

    def _add_to_python(self, node: Node) -> None:
        """The step goes ahead of the open piece, unless something could tell."""
        has_effects = _is_work(node) and not nodes.is_pytorchs(node)
        if self._open.nodes and (self._open.written or has_effects or nodes.is_random(node)):
            self._close()
        self._add_step(node)
        if _is_work(node):
            self._open.host_calls.append(node)

    def _add_output(self, node: Node) -> None:
        home = self._homes[node]
        if home is self._open:
            self._close()
        home.outputs.append(node)
        self._real.add(node)

    def _make_real(self, node: Node) -> None:
        if node in self._real:
            return
        if node not in self._homes:
            expression = value_of(node).node.expr
            places = {symbol: self._symbols[symbol] for symbol in expression.free_symbols}
            dims = {symbol: dim for symbol, (_, dim) in places.items()}
            function = functools.partial(_evaluate_size, expression, dims)
            self.steps.append(Step(function, [source for source, _ in places.values()], [node]))
            self._real.add(node)
        elif node.target is aten.copy_.default:
            if self._homes[node] is self._open:
                self._close()
            self.steps.append(Step(list.copy, [node.args[0]], [node]))
            self._real.add(node)
        elif nodes.is_view(node):
            self._add_step(node)
        else:
            self._add_output(node)

    def _return(self, node: Node) -> None:
        """A view that is all there is to see of its memory is computed as it is."""
        root = root_of(node)
        stands_alone = node in self._homes and root not in self._real and self._sharers[root] == 1
        if stands_alone and (node is root or _shows_all(value_of(node), value_of(root))):
            self._add_output(node)
            if node.meta.get(SAVED_ONLY):
                self._homes[node].saved_only.add(node)
        else:
            self._make_real(node)


def _shows_all(view: torch.Tensor, base: torch.Tensor) -> bool:
    counts = [sizes.expression_of(tensor.numel()) or int(tensor.numel()) for tensor in (view, base)]
    return counts[0] == counts[1] and view.dtype == base.dtype and sizes.fills_its_storage(view)
