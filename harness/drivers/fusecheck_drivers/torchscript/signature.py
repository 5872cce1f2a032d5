"""Types a function's unannotated parameters from a call, where TorchScript would assume tensors."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
import torch.jit.frontend

from fusecheck_drivers.core.patch import Function, intercepted


def type_text(value: Any) -> str:
    """Returns TorchScript's spelling of a value's type."""
    if isinstance(value, bool | int | float | str):
        return type(value).__name__
    if value is None:
        return "Optional[Tensor]"
    if isinstance(value, list | torch.Size):
        return f"List[{type_text(value[0]) if value else 'int'}]"
    if isinstance(value, tuple):
        return f"Tuple[{', '.join(map(type_text, value)) or '()'}]"
    if isinstance(value, dict) and value:
        key, item = next(iter(value.items()))
        return f"Dict[{type_text(key)}, {type_text(item)}]"
    return "int" if isinstance(value, torch.dtype) else "Tensor"


def _annotate(definition: ast.FunctionDef, values: Mapping[str, Any]) -> None:
    for parameter in (*definition.args.args, *definition.args.kwonlyargs):
        if parameter.annotation is None and parameter.arg in values:
            parameter.annotation = ast.parse(type_text(values[parameter.arg]), mode="eval").body
            for node in ast.walk(parameter.annotation):
                ast.copy_location(node, parameter)


def typed_by_call(
    function: Function, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> AbstractContextManager[None]:
    """While this is open, scripting `function` gives its parameters the types of this call."""
    call = inspect.signature(function).bind(*arguments, **keywords)
    call.apply_defaults()

    def parse(original: Function, parsed_function: Function) -> Any:
        parsed = original(parsed_function)
        is_ours = getattr(parsed_function, "__code__", None) is function.__code__
        if is_ours and "# type: (" not in parsed.source:
            _annotate(parsed.ast.body[0], call.arguments)
        return parsed

    return intercepted(torch.jit.frontend, "parse_def", parse)
