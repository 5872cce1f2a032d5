"""Calls a plain inference graph without AOTAutograd's wrapper, which outweighs a small kernel.

The wrapper rebuilds views, applies writes, unpacks subclasses, marks dynamic sizes and sets modes.
The shortcut is only for a graph that needs none of that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._functorch._aot_autograd.schemas import OutputType
from torch._guards import TracingContext

from fusec.runner import Runner


def _wrapper_is_idle(examples: Sequence[Any]) -> bool:
    facts = TracingContext.get().fw_metadata
    return (
        all(type(example) in (torch.Tensor, torch.nn.Parameter) for example in examples)
        and len(facts.input_info) == len(examples)
        and not any(given.mutates_data or given.mutates_metadata for given in facts.input_info)
        and all(made.output_type == OutputType.non_alias for made in facts.output_info)
        and not any(made.dynamic_dims for made in facts.output_info)
        and facts.grad_enabled_mutation is None
        and not (
            facts.tokens or facts.is_rng_op_functionalized or torch._C._is_any_autocast_enabled()
        )
    )


def shortcut_for(runner: Runner, examples: Sequence[Any]) -> Callable[..., Any] | None:
    """Call it while AOTAutograd compiles the graph. `examples` are those that Dynamo gave."""
    dispatcher = runner.whole_graph
    if dispatcher is None or not _wrapper_is_idle(examples):
        return None

    def call(*arguments: Any) -> list[Any]:
        return dispatcher.run(arguments) if runner.is_reported else runner([*arguments])

    return call
