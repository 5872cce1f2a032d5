"""The backend `fusec_emulated_gpu`: compiles a model for a GPU, and runs that in the emulator.

CPU tensors stand in for the GPU's. A kernel can reach only those that its run has been shown, so
the emulator still catches an access that is out of bounds.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.fx import GraphModule

from fusec import backend, library
from fusec.device import Call, Gpu
from fusec.library import lib

_ALIGNMENT = 256
_NANS = 0xFF  # in every float type


def _lend(address: int, size: int) -> None:
    if not lib.fusec_lend_to_emulator(address, size):
        raise RuntimeError("the emulator cannot tell apart two storages that overlap")


class EmulatedGpu(Gpu):
    def __init__(self) -> None:
        super().__init__(torch.device("cpu"), library.EMULATED_GPU)
        self.empty_strided = self._new_output
        self._turn = threading.RLock()
        self._blocks: dict[int, torch.Tensor] = {}
        self._shown: dict[int, torch.UntypedStorage] = {}

    def stream(self) -> int:
        return 0

    def take(self, size: int) -> int:
        block = torch.full((size + _ALIGNMENT,), _NANS, dtype=torch.uint8, device=self.place)
        address: int = block.data_ptr() + -block.data_ptr() % _ALIGNMENT
        self._blocks[address] = block
        _lend(address, size)
        return address

    def give_back(self, address: int) -> None:
        _lend(address, 0)
        del self._blocks[address]

    def show(self, tensor: torch.Tensor) -> None:
        """An operator of PyTorch may return the very memory that it borrowed."""
        storage = tensor.untyped_storage()
        if storage.nbytes() and not self._is_lent(storage.data_ptr()):
            self._shown[storage.data_ptr()] = storage
            _lend(storage.data_ptr(), storage.nbytes())

    def _is_lent(self, address: int) -> bool:
        owners = (*self._shown.values(), *(b.untyped_storage() for b in self._blocks.values()))
        return any(0 <= address - owner.data_ptr() < owner.nbytes() for owner in owners)

    def _new_output(self, sizes: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
        output = torch.empty_strided(sizes, strides, dtype=dtype, device=self.place)
        output.untyped_storage().fill_(_NANS)
        self.show(output)
        return output

    @contextmanager
    def entered(self) -> Iterator[None]:
        with self._turn:
            shown_before = set(self._shown)
            try:
                yield
            finally:
                for address in self._shown.keys() - shown_before:
                    _lend(address, 0)
                    del self._shown[address]

    def wrap(self, call: Call, run: library.Run) -> Call:
        def call_on_loans(inputs: Sequence[Any]) -> list[Any]:
            for tensor in (given for given in inputs if isinstance(given, torch.Tensor)):
                self.show(tensor)
            return call(inputs)

        return super().wrap(call_on_loans, run)


emulated_gpu = functools.cache(EmulatedGpu)


def compile_graph(module: GraphModule, examples: Sequence[Any], **keywords: Any) -> Any:
    return backend.compile_for(emulated_gpu(), module, examples, **keywords)
