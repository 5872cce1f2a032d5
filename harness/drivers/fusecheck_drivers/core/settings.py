"""Undoes what a program does to the process's settings, so that the next case starts clean."""

from __future__ import annotations

import copy
import functools
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
import torch._dynamo
from torch.utils._config_module import ConfigModule

from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.places import is_loading_a_library
from fusecheck_drivers.core.report import Report

_Setting = tuple[Callable[[], Any], Function]

# Under `torch.backends`. The old names for TF32 come first, since they overwrite the new ones.
_BACKEND_FLAGS = """
    cudnn.allow_tf32 fp32_precision cuda.matmul.fp32_precision cudnn.fp32_precision
    cudnn.conv.fp32_precision cudnn.rnn.fp32_precision mkldnn.fp32_precision
    mkldnn.matmul.fp32_precision mkldnn.conv.fp32_precision mkldnn.rnn.fp32_precision
    cuda.matmul.allow_fp16_reduced_precision_reduction cuda.matmul.allow_fp16_accumulation
    cuda.matmul.allow_bf16_reduced_precision_reduction cudnn.enabled cudnn.benchmark
    cudnn.deterministic mkldnn.enabled mkldnn.deterministic quantized.engine opt_einsum.enabled
    opt_einsum.strategy
"""
_ATTENTION_KERNELS = ("flash", "mem_efficient", "math", "cudnn")


def _attribute(owner: Any, path: str) -> _Setting:
    *way, name = path.split(".")
    owner = functools.reduce(getattr, way, owner)
    return functools.partial(getattr, owner, name), functools.partial(setattr, owner, name)


def _for_device(read: Function, write: Function, device: str) -> _Setting:
    return functools.partial(read, device), functools.partial(write, device)


def _flushes_denormals() -> bool:
    return sys.float_info.min / 2 == 0


def _set_environment(saved: dict[str, str]) -> None:
    for name in os.environ.keys() - saved.keys():
        del os.environ[name]
    os.environ.update(saved)


@functools.cache
def _settings() -> list[_Setting]:
    """In the order in which they are restored."""
    cuda, mha = torch.backends.cuda, torch.backends.mha
    printing = torch._tensor_str.PRINT_OPTS
    settings: list[_Setting] = [
        (torch.get_default_dtype, torch.set_default_dtype),
        (torch.get_num_threads, torch.set_num_threads),
        (torch.is_grad_enabled, torch.set_grad_enabled),
        (torch.is_anomaly_enabled, torch.set_anomaly_enabled),
        (torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode),
        (_flushes_denormals, torch.set_flush_denormal),
        (mha.get_fastpath_enabled, mha.set_fastpath_enabled),
        (lambda: dict(vars(printing)), vars(printing).update),
        (lambda: dict(os.environ), _set_environment),
        (os.getcwd, os.chdir),
        (sys.getrecursionlimit, sys.setrecursionlimit),
        (cuda.fp16_bf16_reduction_math_sdp_allowed, cuda.allow_fp16_bf16_reduction_math_sdp),
        _attribute(torch.distributions.Distribution, "_validate_args"),
        _attribute(sys, "stdout"),
        _attribute(sys, "stderr"),
        _attribute(torch._dynamo.eval_frame, "_stance"),
        (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
        *(_attribute(torch.backends, path) for path in _BACKEND_FLAGS.split()),
    ]
    for kernel in _ATTENTION_KERNELS:
        settings += [
            (getattr(cuda, f"{kernel}_sdp_enabled"), getattr(cuda, f"enable_{kernel}_sdp"))
        ]
    for device in ("cpu", "cuda"):
        settings += [_for_device(torch.is_autocast_enabled, torch.set_autocast_enabled, device)]
        settings += [_for_device(torch.get_autocast_dtype, torch.set_autocast_dtype, device)]
    for name in ("overwrite", "swap"):
        settings += [_attribute(torch.__future__, f"_{name}_module_params_on_conversion")]
    if numpy := sys.modules.get("numpy"):
        settings += [(numpy.get_printoptions, lambda saved: numpy.set_printoptions(**saved))]
        settings += [(numpy.geterr, lambda saved: numpy.seterr(**saved))]
    if hasattr(torch.compiler, "set_default_backend"):
        settings += [(torch.compiler.get_default_backend, torch.compiler.set_default_backend)]
    return settings


def _read(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (RuntimeError, AttributeError, FileNotFoundError):
        return None  # PyTorch refuses to give TF32 by its old name once a new one was set.


def _modes() -> tuple[Any, ...]:
    """What a program can turn on, and only it can turn off."""
    stacks = torch._C._len_torch_function_stack(), torch._C._len_torch_dispatch_stack()
    return (*stacks, torch.is_inference_mode_enabled())


def _restore(saved: list[Any], modes: tuple[Any, ...], report: Report) -> None:
    torch.set_default_device(None)
    for (read, write), value in zip(_settings(), saved, strict=True):
        if _read(read) != value:
            with suppress(RuntimeError, TypeError):
                write(value)
    report.is_spent |= [_read(read) for read, _ in _settings()] != saved or _modes() != modes


def _is_for_good() -> bool:
    """Whether the assignment in hand is PyTorch's own, or a library's as it is first imported."""
    frame: Any = sys._getframe(1)
    while frame.f_globals.get("__name__", "").startswith(("fusecheck_", ConfigModule.__module__)):
        frame = frame.f_back
    if frame.f_globals.get("__name__", "").startswith(("torch.", "contextlib")):
        return True
    return is_loading_a_library(frame)


def _refill(collection: Any, saved: Any) -> None:
    if collection != saved:
        collection.clear()
        (collection.extend if isinstance(collection, list) else collection.update)(saved)


@contextmanager
def _configs_restored() -> Iterator[None]:
    """Undoes `torch._dynamo.config.recompile_limit = 2`, and additions to a config's lists."""
    with ExitStack() as journal:

        def assign(original: Function, config: Any, name: str, value: Any) -> None:
            if not _is_for_good() and hasattr(config, name):
                journal.callback(original, config, name, getattr(config, name))
            original(config, name, value)

        for name in ("torch._dynamo.config", "torch._inductor.config"):
            entries = getattr(sys.modules.get(name), "_config", {})
            for key in (
                key for key in entries if isinstance(entries[key].default, set | list | dict)
            ):
                collection = getattr(sys.modules[name], key)
                journal.callback(_refill, collection, copy.copy(collection))
        with intercepted(ConfigModule, "__setattr__", assign):
            yield


@contextmanager
def settings_restored(report: Report) -> Iterator[None]:
    """If some setting cannot be restored, the report says that the process is spent."""
    with ExitStack() as stack:
        stack.callback(_restore, [_read(read) for read, _ in _settings()], _modes(), report)
        stack.enter_context(_configs_restored())
        yield


def seed_generators(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def draws_random_numbers(operator: Any) -> bool:
    """Fused attention is tagged so too, but has no dropout on a CPU, and its own kind on a GPU."""
    is_seeded = torch.Tag.nondeterministic_seeded in getattr(operator, "tags", ())
    return is_seeded and "attention" not in str(operator)


def drew_random_numbers() -> bool:
    """Whether PyTorch's generator has moved since it was last seeded."""
    unused = torch.Generator().manual_seed(torch.initial_seed())
    return not torch.equal(torch.get_rng_state(), unused.get_state())
