"""Builds the graph of one piece in libfusec, with a call's real inputs as its examples."""

from __future__ import annotations

import ctypes
import itertools
import operator
import os
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

from fusec import library, nodes, sizes
from fusec.external import ExternalNode
from fusec.library import Kind, Value, array_of, checked, lib, number_value
from fusec.nodes import results_of, value_of
from fusec.piece import Piece

# None of these changes a value, and strides are libfusec's to choose until a tensor leaves it.
_IGNORED_KEYWORDS = ("layout", "pin_memory", "non_blocking", "implicit", "memory_format")
# On a GPU, these follow PyTorch's settings and use its libraries. libfusec itself refuses
# convolution and attention there.
_PRODUCTS = (nodes.aten.mm, nodes.aten.bmm, nodes.aten.addmm)
_REFUSALS = (library.Status.INVALID, library.Status.UNSUPPORTED)


class _RefusedError(Exception):
    """libfusec lacks this form of an operator."""


class Translation:
    def __init__(self, piece: Piece, inputs: Sequence[Any]) -> None:
        self._piece = piece
        self._device = piece.facts.device
        self._values: dict[Node, Any] = {}
        self._symbols: dict[sizes.Expression, Value] = {}
        self._borrowed: list[Any] = []  # what the values of the current call point to
        self._source = ""

        self.sources: list[Node] = []  # a node of each source operation, by its tag less one
        self.externals: list[ExternalNode] = []
        self.numbers: list[int] = []  # the inputs that each run passes as numbers
        self.is_random = False
        self.has_key = False  # for random operators, as an input after the piece's tensors
        self.graph = checked(lib.fusec_graph_new, self._device.context)
        try:
            self._add_inputs(inputs)
            self._add_body()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        lib.fusec_graph_free(self.graph)

    def _add(self, function: Any, *arguments: Any) -> Value:
        result = Value()
        checked(function, self.graph, *arguments, result)
        return result

    # ---- Sizes ----

    def _combine(self, left: Value, name: str, right: Value) -> Value:
        return self._add(lib.fusec_compute, left, name.encode(), right)

    def _size(self, size: Any) -> Value:
        expression = sizes.expression_of(size)
        if expression is None:
            return number_value(float(size) if isinstance(size, torch.SymFloat) else int(size))
        return sizes.compute(expression, self._symbols, number_value, self._combine)

    def _new_size(self, name: str, example: int) -> Value:
        return self._add(lib.fusec_add_size, name.encode(), example)

    def _declare_symbols(self, inputs: Sequence[Any], only_plain: bool) -> None:
        """A size that follows from those before it is no new symbol."""

        def is_new(expression: sizes.Expression | None) -> bool:
            if expression is None or (only_plain and not expression.is_Symbol):
                return False
            return not sizes.can_compute(expression, self._symbols)

        for node, real in zip(self._piece.tensors, inputs, strict=False):
            for dim, expression in enumerate(map(sizes.expression_of, value_of(node).shape)):
                if is_new(expression):
                    name = f"{node.name}.size({dim})"
                    self._symbols[expression] = self._new_size(name, real.shape[dim])
        for index, node in enumerate(self._piece.numbers, len(self._piece.tensors)):
            expression = sizes.expression_of(value_of(node))
            if is_new(expression):
                example = number_value(inputs[index])
                name = node.name.encode()
                self._symbols[expression] = self._add(lib.fusec_add_number, name, example)
                self.numbers.append(index)

    # ---- Inputs and outputs ----

    def _strides(self, node: Node, real: torch.Tensor, shape: list[Value]) -> list[Value]:
        traced = value_of(node)
        if all(sizes.expression_of(size) is None for size in (*traced.shape, *traced.stride())):
            return [number_value(stride) for stride in real.stride()]
        order = sizes.dense_order(real.shape, real.stride())
        if order is None:
            names = (f"{node.name}.stride({dim})" for dim in range(real.dim()))
            return list(map(self._new_size, names, real.stride()))
        strides = [number_value(1)] * real.dim()
        for inner, outer in itertools.pairwise(order):
            strides[outer] = self._combine(strides[inner], "*", shape[inner])
        return strides

    def _type(self, dtype: torch.dtype, shape: list[Value], strides: list[Value]) -> library.Type:
        declared = library.Type(library.DTYPE_NUMBERS[dtype], self._device.kind, len(shape))
        declared.sizes[: len(shape)] = shape
        declared.strides[: len(shape)] = strides
        return declared

    def _add_inputs(self, inputs: Sequence[Any]) -> None:
        self._declare_symbols(inputs, only_plain=True)
        self._declare_symbols(inputs, only_plain=False)
        for node, real in zip(self._piece.tensors, inputs, strict=False):
            traced = value_of(node).shape if value_of(node).dim() == real.dim() else real.shape
            shape = [
                self._size(actual if sizes.expression_of(size) is None else size)
                for size, actual in zip(traced, real.shape, strict=True)
            ]
            declared = self._type(real.dtype, shape, self._strides(node, real, shape))
            self._values[node] = self._add(lib.fusec_add_input, node.name.encode(), declared)

    def _add_output(self, node: Node) -> None:
        strides = None
        if node not in self._piece.saved_only:
            order = sizes.example_strides(value_of(node))
            strides = array_of(Value, [number_value(stride) for stride in order])
        self._enter_source(node)
        checked(lib.fusec_add_output, self.graph, self._values[node], strides)

    def _add_body(self) -> None:
        for node in self._piece.nodes:
            self._enter_source(node)
            self._values[node] = self._translate(node)
            self._borrowed.clear()
        for node in self._piece.outputs:
            self._add_output(node)

    # ---- Operators ----

    def _enter_source(self, node: Node) -> None:
        captured, name = nodes.source_of(node)
        if captured != self._source:
            self._source = captured
            self.sources.append(node)
            frames = nodes.frames_of(node)
            file, line, _ = frames[-1] if frames else self._piece.facts.place
            source = library.Source(name.encode(), os.fsencode(file), line, len(self.sources))
            checked(lib.fusec_set_source, self.graph, source)

    def _pointing_at(self, kind: Kind, memory: Any, count: int = 0) -> Value:
        self._borrowed.append(memory)
        return Value(kind, pointer=ctypes.addressof(memory), count=count)

    def _argument(self, given: Any) -> Value:
        if isinstance(given, Node):
            known = self._values.get(given)
            return self._size(value_of(given)) if known is None else known
        if given is None:
            return Value()
        if isinstance(given, float) or (isinstance(given, int) and -(2**63) <= given < 2**63):
            return number_value(given)
        if isinstance(given, list | tuple):
            items = array_of(Value, [self._argument(item) for item in given])
            return self._pointing_at(Kind.LIST, items, len(given))
        if isinstance(given, torch.dtype) and given in library.DTYPE_NUMBERS:
            return Value(Kind.DTYPE, integer=library.DTYPE_NUMBERS[given])
        if isinstance(given, torch.device):
            return Value(Kind.DEVICE, integer=self._device.kind)
        if isinstance(given, str | torch.memory_format):
            text = str(given).removeprefix("torch.").encode()
            return self._pointing_at(Kind.STRING, ctypes.create_string_buffer(text))
        raise _RefusedError

    def _apply(self, function: bytes, values: list[Value], keywords: Sequence[str] = ()) -> Value:
        names = array_of(ctypes.c_char_p, [keyword.encode() for keyword in keywords])
        call = library.Call(function, array_of(Value, values), len(values), names, len(names))
        result, error = Value(), library.Error()
        if not lib.fusec_apply(self.graph, call, result, error):
            raise _RefusedError if error.status in _REFUSALS else error.exception()
        return result

    def _with_traced_strides(self, node: Node) -> Value:
        if not sizes.fills_its_storage(value_of(node)):
            return self._argument(node)
        strides = self._argument(sizes.example_strides(value_of(node)))
        return self._apply(b"aten.copy_strided", [self._values[node], strides])

    def _has_traced_type(self, result: Value, traced: Any) -> bool:
        if traced is None or result.kind != Kind.TENSOR:
            return traced is None
        found = library.Type()
        checked(lib.fusec_type_of, self.graph, result, found)
        kind = library.DTYPES[found.dtype], found.device, found.rank
        if kind != (traced.dtype, self._device.kind, traced.dim()):
            return False
        return all(
            not isinstance(size, int) or own.kind != Kind.INT or own.integer == size
            for own, size in zip(found.sizes, traced.shape, strict=False)
        )

    def _in_traced_dtype(self, result: Value, traced: Any) -> Value:
        """Tracing gives the statistics of a half type another dtype than PyTorch's kernel does."""
        if traced is None or result.kind != Kind.TENSOR:
            return result
        return self._apply(b"x.to", [result, self._argument(traced.dtype)])

    def _is_left_to_pytorch(self, node: Node) -> bool:
        if nodes.is_random(node):
            return self._piece.facts.eager_random
        return self._device.kind == library.CUDA and nodes.packet_of(node) in _PRODUCTS

    def _add_key(self) -> None:
        """A CUDA graph would keep a seed for ever, and repeat its numbers in every replay."""
        if self._device.kind == library.CUDA and not self.has_key:
            key = self._add(lib.fusec_add_input, b"random_key", self._type(torch.int64, [], []))
            checked(lib.fusec_set_random_key, self.graph, key)
            self.has_key = True

    def _add_native(self, node: Node) -> Value | list[Value]:
        function = nodes.function_of(node.target)
        if function is None or self._is_left_to_pytorch(node):
            raise _RefusedError
        if nodes.is_random(node):
            self._add_key()
        keywords = [
            name
            for name, given in node.kwargs.items()
            if given is not None
            and (name not in _IGNORED_KEYWORDS or node.target is nodes.aten.clone.default)
        ]
        values = [self._argument(given) for given in (*node.args, *map(node.kwargs.get, keywords))]
        if nodes.packet_of(node) in nodes.READS_STORAGE:
            values[0] = self._with_traced_strides(node.args[0])
        result = self._apply(function, values, keywords)
        results, traced = result.items() or [result], results_of(node)
        if b"batch_norm" in function or b"layer_norm" in function:
            results = list(map(self._in_traced_dtype, results, traced))
        if len(results) != len(traced) or not all(map(self._has_traced_type, results, traced)):
            raise _RefusedError
        self.is_random |= nodes.is_random(node)
        return results if isinstance(value_of(node), tuple | list) else result

    def _add_external(self, node: Node) -> Value | list[Value]:
        external = ExternalNode(node, self._device)
        self.externals.append(external)
        values = [*map(self._with_traced_strides, external.operands)]
        values += map(self._argument, external.numbers)
        types = []
        for traced in (results_of(node)[index] for index in external.results):
            strides = [number_value(stride) for stride in sizes.example_strides(traced)]
            types.append(self._type(traced.dtype, [*map(self._size, traced.shape)], strides))
        declared = library.External(
            str(node.target).encode(),
            external.function,
            external.release,
            None,
            array_of(Value, values),
            len(values),
            array_of(library.Type, types),
            len(types),
        )
        made = (Value * len(types))()
        checked(lib.fusec_add_external, self.graph, declared, made)
        by_index = dict(zip(external.results, made, strict=True))
        results = [by_index.get(index, Value()) for index in range(len(results_of(node)))]
        return results if isinstance(value_of(node), tuple | list) else results[0]

    def _translate(self, node: Node) -> Any:
        if node.target is operator.getitem:
            return self._values[node.args[0]][node.args[1]]
        if node.target is nodes.aten.copy_.default:
            return self._apply(b"aten.copy_", [self._values[given] for given in node.args[:2]])
        try:
            return self._add_native(node)
        except _RefusedError:
            return self._add_external(node)
