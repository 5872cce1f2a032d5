"""What a node of an ATen graph is: its value, whose memory it shares, and where it came from."""

from __future__ import annotations

import operator
import os
import re
from typing import Any, NamedTuple

import torch
from torch._ops import OpOverload
from torch.fx import Node

from fusec.device import Device, has_function
from fusec.library import DTYPE_NUMBERS, MAX_RANK

aten = torch.ops.aten

# These go by the memory behind their first argument, not by its elements.
READS_STORAGE = (aten.as_strided, aten.as_strided_scatter, aten.as_strided_copy)

_UNDECLARED_VIEWS = (aten._unsafe_view, aten.unsafe_split, aten.unsafe_split_with_sizes)
_FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)')
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep


def value_of(node: Node) -> Any:
    return node.meta.get("val")


def results_of(node: Node) -> list[Any]:
    value = value_of(node)
    return list(value) if isinstance(value, tuple | list) else [value]


def packet_of(node: Node) -> Any:
    return node.target.overloadpacket if isinstance(node.target, OpOverload) else None


def is_pytorchs(node: Node) -> bool:
    """Unlike a custom operator, these keep no operand and take any strides."""
    return isinstance(node.target, OpOverload) and node.target.namespace in ("aten", "prims")


def function_of(target: OpOverload) -> bytes | None:
    """libfusec's name for the operator, if it has it."""
    name: str = target.overloadpacket.__name__
    # A primitive may differ from the operator of the same name.
    if target.namespace != "aten" and (target.namespace != "prims" or hasattr(aten, name)):
        return None
    function = f"aten.{name}".encode()
    return function if has_function(function) else None


def is_random(node: Node) -> bool:
    # Attention has the tag because of a dropout that it refuses on the CPU.
    tags = getattr(node.target, "tags", ())
    return torch.Tag.nondeterministic_seeded in tags and "attention_for_cpu" not in str(node.target)


def is_plain_tensor(value: Any, device: Device) -> bool:
    """Whether libfusec can describe it to that device."""
    return (
        isinstance(value, torch.Tensor)
        and value.device == device.place
        and value.layout == torch.strided
        and value.dtype in DTYPE_NUMBERS
        and value.dim() <= MAX_RANK
        and not (value.is_nested or value.is_neg() or value._is_zerotensor())
    )


def is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.args[0])
    if not isinstance(node.target, OpOverload):
        return False
    return bool(node.target.is_view) or packet_of(node) in _UNDECLARED_VIEWS


def root_of(node: Node) -> Node:
    """The node that owns the memory."""
    while is_view(node) or node.target is aten.copy_.default:
        node = node.args[0]
    return node


class Place(NamedTuple):
    file: str
    line: int
    function: str


def frames_of(node: Node) -> list[Place]:
    """The user's own, outermost first."""
    found = _FRAME.findall(node.meta.get("stack_trace") or "")
    frames = [Place(file, int(line), function) for file, line, function in found]
    return [frame for frame in frames if not frame.file.startswith(_TORCH_FOLDER)] or frames


def source_of(node: Node) -> tuple[str, str]:
    """The captured node that this one came from, and the operation that the user wrote there."""
    sources = node.meta.get("fwd_source_fn_stack") or node.meta.get("source_fn_stack")
    if not sources:
        return node.name, getattr(packet_of(node) or node.target, "__name__", node.name)
    captured, target = sources[-1]
    if isinstance(target, type):
        return captured, re.sub(r"_\d+$", "", captured)
    return captured, target if isinstance(target, str) else getattr(target, "__name__", captured)
