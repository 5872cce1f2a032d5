"""Turns a graph of ATen operations into a JAX function.

Large operations become the JAX functions that a JAX user would call, so that XLA is given the same
program as it would get from one, with JAX's own derivatives.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import torch
from jax import lax

Array: TypeAlias = jax.Array


def dtype_of(dtype: torch.dtype) -> Any:
    return jnp.dtype(str(dtype).removeprefix("torch."))


def to_jax(tensor: torch.Tensor) -> Array:
    # NumPy has no bfloat16, and float32 holds each of its values.
    carrier = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return jnp.array(carrier.detach().numpy(), dtype=dtype_of(tensor.dtype))


def _axes(dim: int | Sequence[int] | None) -> tuple[int, ...] | None:
    return (dim,) if isinstance(dim, int) else tuple(dim or ()) or None


def _reduction(reduce: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, dim=None, keepdim=False, **_: reduce(x, _axes(dim), keepdims=keepdim)


def _variance(x: Array, dim: Any = None, *, correction: Any = None, keepdim: bool = False) -> Array:
    return jnp.var(x, _axes(dim), ddof=1 if correction is None else correction, keepdims=keepdim)


def _layer_norm(x: Array, shape: Any, weight: Any, bias: Any, epsilon: float) -> tuple[Array, ...]:
    axes = tuple(range(-len(shape), 0))
    mean = jnp.mean(x, axes, keepdims=True)
    scale = lax.rsqrt(jnp.var(x, axes, keepdims=True) + epsilon)
    result = (x - mean) * scale
    result = result if weight is None else result * weight
    return result if bias is None else result + bias, mean, scale


def _slice(x: Array, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Array:
    first, last, _ = slice(start, end).indices(x.shape[dim])
    return lax.slice_in_dim(x, first, max(first, last), step, dim)


def _split(x: Array, sizes: Sequence[int], dim: int = 0) -> list[Array]:
    return list(jnp.split(x, [sum(sizes[:count]) for count in range(1, len(sizes))], dim))


def _squeeze(x: Array, dim: Any = None) -> Array:
    return jnp.squeeze(x, tuple(axis for axis in _axes(dim) or range(x.ndim) if x.shape[axis] == 1))


def _expand(x: Array, shape: Sequence[int]) -> Array:
    return jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, [1 if n < 0 else n for n in shape]))


def _scaled(x: Any, factor: float) -> Any:
    return x if factor == 1 else x * factor


def _same(x: Array, *_: Any, **__: Any) -> Array:
    return x


# Every result is converted to the dtype that PyTorch gave it, so no rule needs to mind dtypes.
RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("alias", "clone", "detach", "lift_fresh_copy", "_to_copy"), _same),
    **{name: getattr(jnp, name) for name in ("abs", "cos", "exp", "expm1", "log", "log1p", "sin")},
    **{name: getattr(jnp, name) for name in ("maximum", "minimum", "sqrt", "tanh", "where")},
    **{name: getattr(operator, name) for name in ("eq", "ge", "gt", "le", "lt", "ne")},
    **{name: getattr(operator, name) for name in ("mul", "neg", "pow")},
    **{name: _reduction(getattr(jnp, name)) for name in ("amax", "amin", "mean", "sum")},
    "add": lambda a, b, alpha=1: a + _scaled(b, alpha),
    "sub": lambda a, b, alpha=1: a - _scaled(b, alpha),
    "div": operator.truediv,
    "reciprocal": jnp.reciprocal,
    "rsqrt": lax.rsqrt,
    "erf": lax.erf,
    "clamp": jnp.clip,
    "relu": jax.nn.relu,
    "sigmoid": jax.nn.sigmoid,
    "silu": jax.nn.silu,
    "gelu": lambda x, approximate="none": jax.nn.gelu(x, approximate == "tanh"),
    "_softmax": lambda x, dim, _: jax.nn.softmax(x, dim),
    "_log_softmax": lambda x, dim, _: jax.nn.log_softmax(x, dim),
    "var": _variance,
    "native_layer_norm": _layer_norm,
    "mm": jnp.matmul,
    "bmm": jnp.matmul,
    "addmm": lambda c, a, b, beta=1, alpha=1: _scaled(c, beta) + _scaled(a @ b, alpha),
    "view": jnp.reshape,
    "permute": jnp.transpose,
    "unsqueeze": jnp.expand_dims,
    "squeeze": _squeeze,
    "expand": _expand,
    "slice": _slice,
    "select": lambda x, dim, index: lax.index_in_dim(x, index, dim, keepdims=False),
    "split_with_sizes": _split,
    "cat": lambda parts, dim=0: jnp.concatenate(parts, dim),
    "gather": lambda x, dim, index: jnp.take_along_axis(x, index, dim),
    "copy": lambda target, source: jnp.broadcast_to(source, target.shape),
    "arange": lambda *limits, **_: jnp.arange(*limits),
    "scalar_tensor": lambda value, **_: value,
    "full": lambda shape, value, **_: jnp.full(shape, value),
    "full_like": lambda x, value, **_: jnp.full(x.shape, value),
}


def _rule(target: Any) -> Any:
    if target is operator.getitem:
        return operator.getitem
    name = target.overloadpacket.__name__
    if name not in RULES:
        raise NotImplementedError(f"the XLA peer has no rule for aten.{name}")
    return RULES[name]


def translate(module: torch.fx.GraphModule) -> Callable[..., list[Array]]:
    """The function takes and returns what the graph does. The graph must not mutate."""

    def function(*arguments: Array) -> list[Array]:
        remaining = iter(arguments)
        values: dict[torch.fx.Node, Any] = {}

        def read(nested: Any) -> Any:
            return torch.fx.node.map_arg(nested, values.__getitem__)

        *body, output = module.graph.nodes
        for node in body:
            if node.op == "placeholder":
                values[node] = next(remaining)
            elif node.op == "get_attr":
                values[node] = to_jax(getattr(module, str(node.target)))
            elif node.users:
                value = _rule(node.target)(*read(node.args), **read(node.kwargs))
                if isinstance(example := node.meta.get("val"), torch.Tensor):
                    value = jnp.asarray(value, dtype_of(example.dtype))
                values[node] = value
        return list(read(output.args[0]))

    return function
