"""Puts tensors back as a call found them, so that it is timed on the values that were checked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from fusecheck_drivers.core.result_file import unobserved
from fusecheck_drivers.core.storages import is_plain


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """The whole storage. Writing to this leaves the tensor's version and history alone."""
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


@dataclass(frozen=True, eq=False)
class _Saved:
    tensor: torch.Tensor
    view: torch.Tensor  # It keeps the memory, shape and strides that the tensor had.
    memory: torch.Tensor
    copy: torch.Tensor

    def has_moved(self) -> bool:
        return self.tensor.shape != self.view.shape or not self.tensor.is_set_to(self.view)

    def has_changed(self) -> bool:
        return self.has_moved() or not torch.equal(self.memory, self.copy)

    def restore(self) -> None:
        self.memory.copy_(self.copy)
        if self.has_moved():
            self.tensor.data = self.view


def _restore(tensors: Iterable[_Saved]) -> None:
    with unobserved():
        for saved in tensors:
            saved.restore()


class Rewind:
    """The tensors as they were before one call."""

    def __init__(self, tensors: Iterable[torch.Tensor], earlier: Rewind | None) -> None:
        """It shares with the earlier call the copies of what that left alone."""
        self._saved: dict[int, _Saved] = {}
        self._written: list[_Saved] = []
        kept = earlier._saved if earlier else {}
        copies: dict[int, torch.Tensor] = {}
        with unobserved():
            for tensor in (tensor for tensor in tensors if is_plain(tensor) and tensor.numel()):
                if id(tensor) in kept and not kept[id(tensor)].has_changed():
                    self._saved[id(tensor)] = kept[id(tensor)]
                    continue
                memory = _bytes_of(tensor)
                if memory.data_ptr() not in copies:
                    copies[memory.data_ptr()] = memory.clone()
                saved = _Saved(tensor, tensor.detach(), memory, copies[memory.data_ptr()])
                self._saved[id(tensor)] = saved

    def note_writes(self) -> None:
        """To be called just after the call's first run."""
        with unobserved():
            self._written = [saved for saved in self._saved.values() if saved.has_changed()]

    def keep_only_what_is_written(self, rewinds: Iterable[Rewind]) -> None:
        """To be called when every call has run."""
        written = {id(saved.tensor) for rewind in rewinds for saved in rewind._written}
        self._saved = {key: saved for key, saved in self._saved.items() if key in written}

    @property
    def call_writes(self) -> bool:
        return bool(self._written)

    def undo_call(self) -> None:
        _restore(self._written)

    def undo_every_call(self) -> None:
        _restore(self._saved.values())
