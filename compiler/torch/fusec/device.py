"""Where a graph's kernels run: the CPU or one GPU, each with its own context of libfusec."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch._C._dynamo import guards

from fusec import library
from fusec.library import checked, lib

Call = Callable[[Sequence[Any]], list[Any]]

contexts: list[int] = []
"""Of every device that has been opened."""

_failures = threading.local()


def note_failure(failure: BaseException) -> None:
    """An exception cannot pass through libfusec, so a callback leaves it here."""
    _failures.latest = failure


def take_failure() -> BaseException | None:
    failure: BaseException | None = _failures.__dict__.pop("latest", None)
    return failure


class Device:
    """The CPU, unless it is a `Gpu`."""

    kind = library.CPU

    def __init__(self, place: torch.device, host: library.Host) -> None:
        self.place = place
        self.context: int = checked(lib.fusec_context_new, ctypes.byref(host))
        self.empty_strided: Callable[..., torch.Tensor] = guards._empty_strided_cpu
        contexts.append(self.context)

    def entered(self) -> AbstractContextManager[Any]:
        """For the time of a compilation or a run."""
        return nullcontext()

    def show(self, tensor: torch.Tensor) -> None:
        """Called for what a run will use, besides its inputs and `empty_strided`'s results."""

    def borrow(self, described: library.Tensor) -> torch.Tensor:
        """A tensor on memory that libfusec keeps alive."""
        sizes, strides, dtype = described.layout()
        if 0 in sizes:
            return torch.empty(sizes, dtype=dtype, device=self.place)
        span = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        storage = torch._C._construct_storage_from_data_pointer(
            described.data, self.place, span * dtype.itemsize
        )
        return torch.empty(0, dtype=dtype, device=self.place).set_(storage, 0, sizes, strides)

    def wrap(self, call: Call, run: library.Run) -> Call:
        """Adds what the device needs around each call."""
        return call

    def free_program(self, handle: int) -> None:
        lib.fusec_program_free(handle)


class Gpu(Device):
    """Works on PyTorch's current stream, with memory from PyTorch's allocator, and never waits."""

    kind = library.CUDA

    def __init__(self, place: torch.device, ordinal: int) -> None:
        self._memory = library.Allocator(
            library.AllocateFunction(self._allocate),
            library.FreeFunction(lambda _, address, size: self.give_back(address)),
        )
        host = library.Host(cuda_memory=self._memory, gpu=ordinal, never_waits_for_gpu=True)
        super().__init__(place, host)
        self.empty_strided = guards._empty_strided_cuda
        self._dead_programs: deque[int] = deque()

    def stream(self) -> int:
        stream: int = torch._C._cuda_getCurrentRawStream(self.place.index)
        return stream

    def take(self, size: int) -> int:
        address: int = torch._C._cuda_cudaCachingAllocator_raw_alloc(size, self.stream())
        return address

    def give_back(self, address: int) -> None:
        torch._C._cuda_cudaCachingAllocator_raw_delete(address)

    def _allocate(self, _: int, size: int) -> int | None:
        try:
            return self.take(size)
        except BaseException as failure:
            note_failure(failure)
            return None

    def entered(self) -> AbstractContextManager[Any]:
        guard: AbstractContextManager[Any] = torch.cuda._DeviceGuard(self.place.index)
        return guard

    def wrap(self, call: Call, run: library.Run) -> Call:
        def call_on_stream(inputs: Sequence[Any]) -> list[Any]:
            with self.entered():
                run.cuda_stream = self.stream()
                return call(inputs)

        self._bury_programs()
        return call_on_stream

    def free_program(self, handle: int) -> None:
        """Python may collect a program inside our allocator, while libfusec holds its lock."""
        self._dead_programs.append(handle)

    def _bury_programs(self) -> None:
        try:
            while True:
                lib.fusec_program_free(self._dead_programs.pop())
        except IndexError:
            return


def _cpu_host() -> library.Host:
    """Kernels share PyTorch's threads, unless those sleep as soon as they are idle."""
    runtime = ctypes.CDLL(torch._C.__file__)
    is_passive = os.environ.get("OMP_WAIT_POLICY", "").lower() == "passive"
    if is_passive or not hasattr(runtime, "GOMP_parallel"):
        return library.Host()
    functions = runtime.GOMP_parallel, runtime.omp_get_thread_num
    addresses = (ctypes.cast(function, ctypes.c_void_p) for function in functions)
    return library.Host(openmp=tuple(addresses))


cpu = Device(torch.device("cpu"), _cpu_host())


@functools.cache
def gpu(place: torch.device) -> Gpu:
    return Gpu(place, place.index)


@functools.cache
def has_function(name: bytes) -> bool:
    return bool(lib.fusec_has_function(cpu.context, name))


def empty_cache() -> None:
    """Returns to the system the CPU memory that fusec keeps for later calls."""
    lib.fusec_context_trim(cpu.context)
