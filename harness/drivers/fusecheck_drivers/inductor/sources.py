"""Traces an FX node back to the operation that the user wrote."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from fusecheck_drivers.core.names import operation_name
from fusecheck_drivers.core.places import innermost_user_frame, parse_stack
from fusecheck_drivers.core.report import Operation, Step


def _target_name(target: Any) -> str:
    spelling = target if isinstance(target, str) else getattr(target, "__name__", str(target))
    return operation_name(spelling.partition(".")[0])  # An overload, as in `add.Tensor`.


def _operation(node: Node, target: Any) -> Operation:
    stack = parse_stack(node.meta.get("stack_trace") or "")
    return Operation(_target_name(target), innermost_user_frame(stack))


def source_of(node: Node) -> tuple[str, Operation] | None:
    """Returns the name of the captured node that `node` came from, and its operation.

    A backward node has its forward operation. The sums that accumulate gradients have none.
    """
    sources = node.meta.get("fwd_source_fn_stack") or node.meta.get("source_fn_stack")
    if not sources:
        return None
    name, target = sources[-1]
    if isinstance(target, type):
        # Inside a layer of torch.nn this is the layer's class. The name, as in `add_2`, says more.
        target = re.sub(r"_\d+$", "", name)
    return name, _operation(node, target)


def presumed_source_of(node: Node) -> tuple[str, Operation]:
    """For a node that a rewrite made without saying from what. See `with_known_operations`."""
    name = _target_name(node.target)
    return f"presumed {name}", Operation(name, None)


def with_known_operations(steps: list[Step], captured: list[Operation]) -> list[Step]:
    """Takes a presumed operation for the captured one of its name that no step has, or drops it.

    A product with a float that has become symbolic loses its source in this way.
    """
    placed = {operation for step in steps for operation in step.operations}
    known = {Operation(lost.name, None): lost for lost in captured if lost not in placed}
    known.update((operation, operation) for operation in captured)
    return [
        replace(step, operations=tuple(filter(None, map(known.get, step.operations))))
        for step in steps
    ]


def is_tensor_work(node: Node) -> bool:
    """Arithmetic on sizes is not, and neither is picking from a tuple of results."""
    if node.op not in ("call_function", "call_method", "call_module"):
        return False
    if node.target in (operator.getitem, operator.setitem) and isinstance(node.args[0], Node):
        return isinstance(node.args[0].meta.get("example_value"), torch.Tensor)
    value = node.meta.get("example_value")
    values = value if isinstance(value, tuple | list) else (value,)
    return any(isinstance(item, torch.Tensor) for item in values)


def operation_of(node: Node) -> Operation:
    source = source_of(node)
    return source[1] if source else _operation(node, node.target)


def _tensor_work(graph: GraphModule) -> Iterator[Node]:
    """That of subgraphs too, such as a checkpointed function or a branch of `torch.cond`."""
    graphs = (module.graph for module in graph.modules() if isinstance(module, GraphModule))
    return (node for inner in graphs for node in inner.nodes if is_tensor_work(node))


def captured_operations(graph: GraphModule) -> list[Operation]:
    return list(map(operation_of, _tensor_work(graph)))


def _needs_gradient(node: Node) -> bool:
    values = tree_leaves(node.meta.get("example_value"))
    return any(getattr(value, "requires_grad", False) for value in values)


def differentiated_operations(graph: GraphModule) -> list[Operation]:
    """Those that the gradient of an output passes through."""
    reached = set(filter(_needs_gradient, graph.graph.output_node().all_input_nodes))
    for node in reversed(graph.graph.nodes):
        if node in reached:
            reached.update(filter(_needs_gradient, node.all_input_nodes))
    passed = (n for n in _tensor_work(graph) if n in reached or n.graph is not graph.graph)
    return list(map(operation_of, filter(_needs_gradient, passed))) if reached else []
