"""Reads which source operations share a kernel, from Inductor's scheduler.

A kernel is one of the scheduler's fused groups, which is one loop nest. Inductor may put several
of them in one C++ function, but that saves no memory traffic.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch._inductor.scheduler import NopKernelSchedulerNode, Scheduler
from torch._inductor.virtualized import V
from torch.fx import Node

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.report import Operation, Report, Step
from fusecheck_drivers.core.settings import draws_random_numbers
from fusecheck_drivers.inductor.sources import presumed_source_of, source_of

_ALSO_VIEWS = (operator.getitem, torch.ops.aten._unsafe_view.default)


def _computes(node: Node) -> bool:
    """A view of a product's result bears the product's name, but does none of its work."""
    if node.op != "call_function" or node.target in _ALSO_VIEWS:
        return False
    return not getattr(node.target, "is_view", False)


def _operations(origins: Iterable[Node]) -> tuple[Operation, ...]:
    """Each captured operation once, in the order of the graph."""
    nodes = [node for node in origins if node.graph is V.graph.graph and _computes(node)]
    nodes.sort(key=lambda node: (node._sort_key, node.name))
    sources = [source_of(node) for node in nodes]
    if not V.graph.is_backward:
        sources = [found or presumed_source_of(nodes[i]) for i, found in enumerate(sources)]
    return tuple(dict(filter(None, sources)).values())


def _called_node(group: Any) -> Node | None:
    """The node that a library call computes. Its origins would add its arguments' producers."""
    if not group.is_extern() or not group.node.python_kernel_name:
        return None  # A group without a name only picks one of a call's results.
    node: Node | None = group.node.origin_node or getattr(group.node, "fx_node", None)
    return node


def _cost(group: Any) -> dict[str, Any]:
    """Inductor's own estimate, at the sizes of the traced call."""
    return {"bytes": int(group.get_read_write_buffers_sizes())}


def _steps(groups: list[Any]) -> Iterator[Step]:
    # A kernel that lays out a call's argument has the call among its origins.
    called = set(map(_called_node, groups))
    for group in groups:
        if node := _called_node(group):
            yield Step(False, _operations([node]), details=_cost(group))
        elif not group.is_extern() and not isinstance(group, NopKernelSchedulerNode):
            origins = {node for member in group.get_nodes() for node in member.node.get_origins()}
            yield Step(True, _operations(origins - called), details=_cost(group))


def kernels_observed(
    report: Report, receive: Callable[[bool, list[Step]], None]
) -> AbstractContextManager[None]:
    """Calls `receive(is_backward, steps)` for each graph that Inductor generates code for."""

    def generate(original: Function, scheduler: Scheduler) -> Any:
        report.own_generator |= any(
            draws_random_numbers(node.target) for node in V.graph.graph.nodes
        )
        receive(V.graph.is_backward, list(_steps(scheduler.nodes)))
        return original(scheduler)

    return intercepted(Scheduler, "codegen", generate)
