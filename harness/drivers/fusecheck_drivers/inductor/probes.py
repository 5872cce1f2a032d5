"""Makes the value of every captured operation a result of its graph, and reports each."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch._dynamo.output_graph import OutputGraph
from torch.fx import GraphModule, Node

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.inductor.sources import is_tensor_work, operation_of


def _describe(node: Node) -> str:
    modules = list(node.meta.get("nn_module_stack", {}).values())
    inside = f" in {modules[-1][0]}".replace("L['self'].", "") if modules else ""
    return f"the operation {operation_of(node).name}{inside}"


def _add_probes(module: GraphModule) -> list[Node]:
    """Each probe is a copy, taken before any later operation can write to the value."""
    graph = module.graph
    probed = [
        node
        for node in graph.nodes
        if is_tensor_work(node) and isinstance(node.meta.get("example_value"), torch.Tensor)
    ]
    copies = []
    for node in probed:
        with graph.inserting_before(node.next):
            copies.append(graph.call_method("clone", (graph.call_method("detach", (node,)),)))
    output = graph.output_node()
    output.args = ((*output.args[0], *copies),)
    module.recompile()
    return probed


def operations_probed(report: Report, compiles: bool) -> AbstractContextManager[None]:
    """Unless it `compiles`, each graph runs as Dynamo traced it, which gives the right values."""

    def compile_graph(
        original: Function, output: OutputGraph, graph: GraphModule, *more: Any
    ) -> Any:
        places = [(_describe(node), operation_of(node).frame) for node in _add_probes(graph)]
        compiled = original(output, graph, *more) if compiles else graph

        def run(*arguments: Any) -> Any:
            results = compiled(*arguments)
            own = len(results) - len(places)
            for (what, frame), value in zip(places, results[own:], strict=True):
                report.probe(what, frame, value)
            return results[:own]

        return run

    return intercepted(OutputGraph, "call_user_compiler", compile_graph)
