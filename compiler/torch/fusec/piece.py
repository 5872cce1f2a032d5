"""A piece: the nodes of a graph that become one program of libfusec."""

from __future__ import annotations

from dataclasses import dataclass, field

from torch.fx import Node

from fusec.device import Device
from fusec.nodes import Place


@dataclass(frozen=True)
class GraphFacts:
    """What all the pieces of one direction of a graph share."""

    compile_id: str
    place: Place
    device: Device
    is_backward: bool
    eager_random: bool


@dataclass
class Piece:
    facts: GraphFacts
    nodes: list[Node] = field(default_factory=list)

    # Real values come in this order: the tensors, and then the numbers.
    tensors: list[Node] = field(default_factory=list)
    numbers: list[Node] = field(default_factory=list)
    written: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)
    saved_only: set[Node] = field(default_factory=set)  # these may have any strides

    host_calls: list[Node] = field(default_factory=list)  # that Python makes just before it
