"""The entry point: has AOTAutograd make ATen graphs, and gives it a runner for each."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import CompileContext
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from fusec import nodes
from fusec.decompositions import decompositions
from fusec.device import Device, cpu, gpu
from fusec.piece import GraphFacts
from fusec.runner import Runner
from fusec.schedule import SAVED_ONLY, Schedule
from fusec.settings import settings
from fusec.shortcut import shortcut_for


def _counts_on_strides(node: Node) -> bool:
    """Whether the node may need a saved tensor to lie as it did when it was traced."""
    if nodes.packet_of(node) in nodes.READS_STORAGE or nodes.is_view(node):
        is_saved = nodes.root_of(node.args[0]).op == "placeholder"
        are_plain = (nodes.is_plain_tensor(result, cpu) for result in nodes.results_of(node))
        is_plain = nodes.is_view(node) and all(are_plain)
        return is_saved and (nodes.packet_of(node) in nodes.READS_STORAGE or not is_plain)
    return bool(getattr(node.target, "namespace", "aten") not in ("aten", "prims"))


def _partition(
    device: Device, joint: GraphModule, *more: Any, num_fwd_outputs: int, **keywords: Any
) -> Any:
    """On a GPU, saved tensors keep their strides, since PyTorch's attention counts on them."""
    forward, backward = min_cut_rematerialization_partition(
        joint, *more, num_fwd_outputs=num_fwd_outputs, **keywords
    )
    if device is cpu and not any(map(_counts_on_strides, backward.graph.nodes)):
        outputs = forward.graph.output_node().args[0]
        for node in set(outputs[num_fwd_outputs:]) - set(outputs[:num_fwd_outputs]):
            node.meta = node.meta | {SAVED_ONLY: True}
    return forward, backward


def _compile(facts: GraphFacts, module: GraphModule, _examples: Sequence[Any]) -> Runner:
    """libfusec is called when the graph first is, since it wants the real tensors' strides."""
    return Runner(Schedule(module, facts), facts)


def _place_of(module: GraphModule) -> nodes.Place:
    frames = next(filter(None, map(nodes.frames_of, module.graph.nodes)), None)
    return frames[0] if frames else nodes.Place("?", 0, "graph")


def _places_in(module: GraphModule) -> list[torch.device]:
    values = tree_leaves([node.meta.get("example_value") for node in module.graph.nodes])
    return [value.device for value in values if isinstance(value, torch.Tensor)]


def _device_for(module: GraphModule) -> Device:
    """The graph's first NVIDIA GPU. A build of PyTorch for AMD's calls those "cuda" too."""
    gpus = (place for place in _places_in(module) if place.type == "cuda" and not torch.version.hip)
    return next(map(gpu, gpus), cpu)


def compile_graph(module: GraphModule, examples: Sequence[Any], **keywords: Any) -> Any:
    return compile_for(_device_for(module), module, examples, **keywords)


def compile_for(
    device: Device,
    module: GraphModule,
    examples: Sequence[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Every `mode` is the same to fusec."""
    if options:
        raise ValueError(f"fusec takes no options, but was given {', '.join(options)}")
    compile_id = str(CompileContext.current_compile_id() or "0/0")
    if settings.observer:
        settings.observer.graph(compile_id)
    facts = functools.partial(
        GraphFacts, compile_id, _place_of(module), device, eager_random=settings.eager_random
    )
    # On a device that fusec lacks, PyTorch runs every operator, and is faster with whole ones.
    is_at_home = all(place in (device.place, cpu.place) for place in _places_in(module))
    shortcuts = []

    def compile_inference(graph: GraphModule, inputs: Sequence[Any]) -> Runner:
        runner = _compile(facts(is_backward=False), graph, inputs)
        shortcuts.append(shortcut_for(runner, examples))
        return runner

    wrapped = aot_autograd(
        inference_compiler=compile_inference,
        fw_compiler=functools.partial(_compile, facts(is_backward=False)),
        bw_compiler=functools.partial(_compile, facts(is_backward=True)),
        partition_fn=functools.partial(_partition, device),
        decompositions=decompositions(is_for_gpu=device is not cpu) if is_at_home else {},
        keep_inference_input_mutations=True,
    )(module, examples)
    return next(filter(None, shortcuts), wrapped)
