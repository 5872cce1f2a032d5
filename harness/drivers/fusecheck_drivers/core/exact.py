"""The exact run: the same program on the same values, with all of its arithmetic in float64.

The state is widened in place, and a dispatch mode widens whatever is made later. Autocast leaves
float64 alone, so that is off too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from fusecheck_drivers.core import storages
from fusecheck_drivers.core.patch import Function, intercepted
from fusecheck_drivers.core.settings import draws_random_numbers

_WIDER = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex32: torch.complex128,
    torch.complex64: torch.complex128,
}
_SHORTCUTS = {"bf16": torch.bfloat16, "tf32": torch.float16}  # Each has as many digits.
# What these are asked for is a way to read bytes, and not a precision.
_REINTERPRETING = (torch.ops.aten.view.dtype,)
_TESTS_FOR_NAN = {"aten::isnan", "aten::eq", "aten::ne"}
_finfo = torch.finfo
_UNFILLED = {f"aten::{name}" for name in ("empty", "empty_like", "empty_strided", "new_empty")}
_NEVER_WRITTEN = float.fromhex("0x1.5a5a5ap-100")  # See "Results" in docs/protocol.md.


class _RangeOnly:
    """What `torch.finfo` says of float64, for as long as it is asked for no more than a mask."""

    def __init__(self, facts: Any) -> None:
        self._facts = facts

    def __getattr__(self, name: str) -> Any:
        if name in ("eps", "resolution"):
            raise NotImplementedError("the program computes something else in each precision")
        return getattr(self._facts, name)


@contextmanager
def resolution_refused() -> Iterator[None]:
    def limited(*dtype: Any) -> Any:
        return _RangeOnly(_finfo(*dtype)) if dtype == (torch.float64,) else _finfo(*dtype)

    torch.finfo = limited
    try:
        yield
    finally:
        torch.finfo = _finfo


def _single(value: Any) -> Any:
    is_double = isinstance(value, torch.Tensor) and value.dtype == torch.float64
    return value.float() if is_double else value


def _writes(operator: Any) -> bool:
    return bool(operator._schema.is_mutable)


def _is_floating(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def _chooses_among_nan(operator: Any, source: Any, result: Any) -> bool:
    """Whether it makes integers of nothing but NaN, as an `argmax` or a comparison may."""
    tensors = (part for part in tree_leaves(result) if isinstance(part, torch.Tensor))
    if not _is_floating(source) or all(map(_is_floating, tensors)):
        return False
    is_plain = source.layout == torch.strided and not (source.is_meta or source.is_nested)
    is_a_test = operator._schema.name in _TESTS_FOR_NAN
    return bool(is_plain and not is_a_test and source.numel() and source.isnan().all())


class Widening(TorchDispatchMode):
    def __init__(self, on_nan_choice: Callable[[], None]) -> None:
        super().__init__()
        self._on_nan_choice = on_nan_choice
        self.coarsest = torch.float64  # Of the dtypes that the program would have computed in.
        # While a script builds its model, `model.bfloat16()` says what the weights are. Inside a
        # computation, a cast is only a loss of precision, which a compiler may leave out.
        self.keeps_rounding = False

    def _note(self, dtype: torch.dtype) -> torch.dtype:
        if _finfo(dtype).eps > _finfo(self.coarsest).eps:
            self.coarsest = dtype.to_real()
        return _WIDER[dtype]

    def _wide(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.dtype in _WIDER:
            return value.to(self._note(value.dtype))
        return value

    def _wide_dtype(self, value: Any) -> Any:
        return self._note(value) if isinstance(value, torch.dtype) and value in _WIDER else value

    @contextmanager
    def precision_watched(self) -> Iterator[None]:
        """Notes the lower precisions that float64 is exempt from, and that no operation shows."""

        def enter(original: Function, autocast: Any) -> Any:
            entered = original(autocast)
            if autocast._enabled and autocast.fast_dtype in _WIDER:
                self._note(autocast.fast_dtype)
            return entered

        with intercepted(torch.autocast, "__enter__", enter):
            yield
        for kernels in (torch.backends.mkldnn.matmul, torch.backends.mkldnn.conv):
            if kernels.fp32_precision in _SHORTCUTS:
                self._note(_SHORTCUTS[kernels.fp32_precision])

    def widen(self, tensors: Iterable[torch.Tensor]) -> None:
        storages.rewrite(tensors, self._wide)

    def _draw(self, operator: Any, arguments: Any, keywords: Any) -> Any:
        """In float64 the generator would give other numbers than it gave the eager run."""
        drawn = operator(*tree_map(_single, arguments), **tree_map(_single, keywords))
        return arguments[0].copy_(drawn) if _writes(operator) else tree_map(self._wide, drawn)

    def __torch_dispatch__(
        self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if operator is torch.ops.aten.lift_fresh.default:
            return self._wide(arguments[0])
        if operator in _REINTERPRETING and arguments[0].dtype == torch.float64:
            raise NotImplementedError("the program reads the bits of a floating tensor")
        if operator.is_view:
            return operator(*arguments, **keywords)
        if draws_random_numbers(operator):
            return self._draw(operator, arguments, keywords)
        if not self.keeps_rounding:
            arguments, keywords = tree_map(self._wide_dtype, (arguments, keywords))
        if _writes(operator):
            return operator(*arguments, **keywords)
        result = operator(*tree_map(self._wide, arguments), **tree_map(self._wide, keywords))
        result = tree_map(self._wide, result)
        if arguments and _chooses_among_nan(operator, arguments[0], result):
            self._on_nan_choice()
        if operator._schema.name in _UNFILLED and result.dtype == torch.float64:
            result.fill_(_NEVER_WRITTEN)
        return result
