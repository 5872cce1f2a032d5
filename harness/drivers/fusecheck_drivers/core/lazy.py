"""Lets a lazy module, such as `LazyLinear`, draw its first weights from a generator of its own.

Dynamo fills one in while it traces, and then puts the generator back. So whatever else draws in
that call would get other numbers than it gets in eager code.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.modules.lazy import LazyModuleMixin

from fusecheck_drivers.core.patch import Function, untraced


@contextmanager
def lazy_weights_drawn_apart(seed: int) -> Iterator[None]:
    original: Function = LazyModuleMixin._infer_parameters
    ordinals = itertools.count(1)

    def fill_in(*arguments: Any, **keywords: Any) -> Any:
        own_seed = (seed + next(ordinals) * 0x9E3779B9) % 2**63
        devices = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
        with torch.random.fork_rng(devices):
            torch.default_generator.manual_seed(own_seed)
            for device in devices:
                torch.cuda.default_generators[device].manual_seed(own_seed)
            return original(*arguments, **keywords)

    LazyModuleMixin._infer_parameters = untraced(fill_in)
    try:
        yield
    finally:
        LazyModuleMixin._infer_parameters = original
