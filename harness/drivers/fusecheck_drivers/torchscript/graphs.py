"""Reads operations, differentiable groups and fusion groups out of TorchScript's graphs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fusecheck_drivers.core.names import operation_name
from fusecheck_drivers.core.places import Frame, is_user_file
from fusecheck_drivers.core.report import Operation, Step
from fusecheck_drivers.core.request import SettingError
from fusecheck_drivers.torchscript.logs import Logs

_DIFFERENTIABLE_GROUP = "prim::DifferentiableGraph"
_FUSION_GROUP = "prim::TensorExprGroup"
_REWRITTEN = {"prim::ConstantChunk": "chunk", "prim::FusedConcat": "cat"}
_SOURCE_PLACE = re.compile(r'File "(.+)", line (\d+)')


def _nodes(graph: Any) -> Iterator[Any]:
    """In order, and through branches and loops, but not into groups."""
    for node in graph.nodes():
        yield node
        for block in node.blocks():
            yield from _nodes(block)


def _operation(node: Any) -> Operation | None:
    """Returns None for bookkeeping: control flow, and arithmetic on sizes."""
    kind = node.kind()
    name = _REWRITTEN.get(kind, kind.rpartition("::")[2])
    # Differentiation swaps some operations for inner forms that return more.
    name = name.removeprefix("native_").removesuffix("_impl_index")
    if kind.startswith("prim::") and kind not in _REWRITTEN:
        return None
    if not any("Tensor" in output.type().annotation_str for output in node.outputs()):
        return None
    place = _SOURCE_PLACE.search(node.sourceRange())
    frame = Frame(place[1], int(place[2]), "") if place and is_user_file(place[1]) else None
    return Operation(operation_name(name), frame)


def operations(graph: Any) -> list[Operation]:
    return list(filter(None, map(_operation, _nodes(graph))))


def _first_plan(state: Any) -> Any:
    for plan in state.execution_plans.values():
        return plan
    raise SettingError("TorchScript's executor has made no optimised plan")


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    differentiable: list[list[Operation]] = field(default_factory=list)


def _add_step(plan: Plan, node: Any, group: int | None, logs: Logs) -> None:
    if node.kind() == _FUSION_GROUP:
        logs.graph("fusion", node.g("Subgraph"))
        plan.steps.append(Step(True, tuple(operations(node.g("Subgraph"))), group))
    elif operation := _operation(node):
        plan.steps.append(Step(False, (operation,), group))


def read_plan(debug_state: Any, logs: Logs) -> Plan:
    plan = Plan()
    outer = _first_plan(debug_state)
    # A group's own subgraph never shows fusion. The executor that runs it has the fused graph.
    executors = iter(outer.code.differentiable_op_executor_states())
    for node in _nodes(outer.graph):
        if node.kind() != _DIFFERENTIABLE_GROUP:
            _add_step(plan, node, None, logs)
            continue
        logs.graph("autodiff", node.g("Subgraph"))
        plan.differentiable.append(operations(node.g("Subgraph")))
        for inner in _nodes(_first_plan(next(executors)).graph):
            _add_step(plan, inner, len(plan.differentiable) - 1, logs)
    return plan
