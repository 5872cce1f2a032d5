"""Undoes what a program does to the process's settings, so that the next case starts clean."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.utils._config_module import ConfigModule

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.places import called_by_user

_SETTINGS: tuple[tuple[Callable[[], Any], Function], ...] = (
    (torch.get_default_dtype, torch.set_default_dtype),
    (torch.get_num_threads, torch.set_num_threads),
    (torch.is_grad_enabled, torch.set_grad_enabled),
    (torch.is_anomaly_enabled, torch.set_anomaly_enabled),
    (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
    (torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode),
    (os.getcwd, os.chdir),
)


def _restore(read: Callable[[], Any], write: Function, value: Any) -> None:
    if read() != value:
        write(value)


def _restore_environment(saved: dict[str, str]) -> None:
    for name in os.environ.keys() - saved.keys():
        del os.environ[name]
    os.environ.update(saved)


@contextmanager
def _configs_restored() -> Iterator[None]:
    """Journals assignments such as `torch._dynamo.config.recompile_limit = 2`.

    A copy taken beforehand would mean importing Dynamo and Inductor, which eager runs do without.
    """
    with ExitStack() as journal:

        def assign(original: Function, config: Any, name: str, value: Any) -> None:
            if called_by_user(ConfigModule.__module__) and hasattr(config, name):
                journal.callback(original, config, name, getattr(config, name))
            original(config, name, value)

        with intercepted(ConfigModule, "__setattr__", assign):
            yield


@contextmanager
def settings_restored() -> Iterator[None]:
    with ExitStack() as stack:
        for read, write in _SETTINGS:
            stack.callback(_restore, read, write, read())
        stack.callback(_restore_environment, dict(os.environ))
        stack.callback(torch.set_default_device, None)
        stack.enter_context(_configs_restored())
        yield


def seed_generators(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def drew_random_numbers() -> bool:
    """Whether PyTorch's generator has moved since it was last seeded."""
    unused = torch.Generator().manual_seed(torch.initial_seed())
    return not torch.equal(torch.get_rng_state(), unused.get_state())
