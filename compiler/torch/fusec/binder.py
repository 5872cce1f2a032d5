"""Writes the few lines that point a run at real tensors, and start it.

Python's loops would cost a small kernel more than all of libfusec does, so the lines have none.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

_TEMPLATE = """
def bind(input_addresses, output_addresses, settings, start, failure, allocate, {layouts}):
    def run(inputs):
        {lines}
        settings.thread_count = get_num_threads()
        if not start():
            raise failure()
        return [{outputs}]
    return run
"""


@functools.cache
def binder(input_count: int, is_allocated: tuple[bool, ...]) -> Callable[..., Any]:
    """It takes sizes, strides and a dtype for each output that is allocated. The rest are None."""
    lines = [f"input_addresses[{i}] = inputs[{i}].data_ptr()" for i in range(input_count)]
    for i, is_own in enumerate(is_allocated):
        lines.append(f"out{i} = allocate(*layout{i})" if is_own else f"out{i} = None")
        lines.append(f"output_addresses[{i}] = {f'out{i}.data_ptr()' if is_own else 0}")
    source = _TEMPLATE.format(
        layouts=", ".join(f"layout{i}" for i, is_own in enumerate(is_allocated) if is_own),
        lines="\n        ".join(lines),
        outputs=", ".join(f"out{i}" for i in range(len(is_allocated))),
    )
    names: dict[str, Any] = {"get_num_threads": torch.get_num_threads}
    exec(compile(source, "<fusec binder>", "exec"), names)
    bind: Callable[..., Any] = names["bind"]
    return bind
