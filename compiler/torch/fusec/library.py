"""The declarations of fusec.h."""

from __future__ import annotations

import builtins
import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from enum import IntEnum
from pathlib import Path
from typing import Any

import torch

MAX_RANK = 8
CPU, CUDA = range(2)
EMULATED_GPU = -1
_DTYPE_NAMES = "float32 float64 float16 bfloat16 bool uint8 int8 int16 int32 int64"
DTYPES = tuple(getattr(torch, name) for name in _DTYPE_NAMES.split())
DTYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}


class Status(IntEnum):
    OK = 0
    INVALID = 1
    UNSUPPORTED = 2
    MISMATCH = 3
    OVERLAP = 4
    EXTERNAL_FAILED = 5
    OUT_OF_MEMORY = 6
    FAILED = 7


class Kind(IntEnum):
    NONE = 0
    BOOL = 1
    INT = 2
    FLOAT = 3
    STRING = 4
    DTYPE = 5
    DEVICE = 6
    LIST = 7
    TUPLE = 8
    SLICE = 9
    TENSOR = 10
    SYMBOL = 11


class Error(Structure):
    _fields_ = (("status", c_int), ("kind", c_char * 32), ("message", c_char * 1024))

    def text(self) -> str:
        return str(self.message.decode(errors="replace"))

    def exception(self) -> Exception:
        kind: type[Exception] = getattr(builtins, self.kind.decode(), RuntimeError)
        return kind(self.text())


class _Payload(ctypes.Union):
    _fields_ = (("integer", c_int64), ("real", c_double), ("pointer", c_void_p))


AllocateFunction = CFUNCTYPE(c_void_p, c_void_p, c_size_t)
FreeFunction = CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)


class Allocator(Structure):
    _fields_ = (("allocate", AllocateFunction), ("release", FreeFunction), ("user", c_void_p))


class Host(Structure):
    _fields_ = (
        ("cpu_memory", Allocator),
        ("cuda_memory", Allocator),
        ("parallel_for", c_void_p * 2),
        ("openmp", c_void_p * 2),
        ("gpu", c_int),
        ("never_waits_for_gpu", c_bool),
    )


class Value(Structure):
    _anonymous_ = ("payload",)
    _fields_ = (("kind", c_int), ("payload", _Payload), ("count", c_size_t))

    def items(self) -> list[Value]:
        return list((Value * self.count).from_address(self.pointer)) if self.count else []


def number_value(number: int | float) -> Value:
    if isinstance(number, float):
        return Value(Kind.FLOAT, real=number)
    return Value(Kind.BOOL if isinstance(number, bool) else Kind.INT, integer=number)


def array_of(item_type: Any, items: Any) -> Any:
    return (item_type * len(items))(*items)


class Type(Structure):
    _fields_ = (
        ("dtype", c_int),
        ("device", c_int),
        ("rank", c_int),
        ("sizes", Value * MAX_RANK),
        ("strides", Value * MAX_RANK),
    )


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("device", c_int),
        ("rank", c_int),
        ("sizes", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    )

    def describe(self, tensor: torch.Tensor, device: int) -> None:
        self.data = tensor.data_ptr()
        self.device = device
        self.dtype = DTYPE_NUMBERS[tensor.dtype]
        self.rank = rank = tensor.dim()
        self.sizes[:rank] = tensor.shape
        self.strides[:rank] = tensor.stride()

    def layout(self) -> tuple[tuple[int, ...], tuple[int, ...], torch.dtype]:
        return tuple(self.sizes[: self.rank]), tuple(self.strides[: self.rank]), DTYPES[self.dtype]


class Call(Structure):
    _fields_ = (
        ("function", c_char_p),
        ("arguments", POINTER(Value)),
        ("argument_count", c_size_t),
        ("keywords", POINTER(c_char_p)),
        ("keyword_count", c_size_t),
    )


class Source(Structure):
    _fields_ = (("name", c_char_p), ("file", c_char_p), ("line", c_int), ("tag", c_int64))


class ExternalCall(Structure):
    _fields_ = (
        ("operands", POINTER(Tensor)),
        ("operand_count", c_size_t),
        ("numbers", POINTER(Value)),
        ("number_count", c_size_t),
        ("results", POINTER(Tensor)),
        ("owners", POINTER(c_void_p)),
        ("result_count", c_size_t),
        ("run_user", c_void_p),
        ("cuda_stream", c_void_p),
    )


ExternalFunction = CFUNCTYPE(c_bool, c_void_p, POINTER(ExternalCall))
ReleaseFunction = CFUNCTYPE(None, c_void_p, c_void_p)
TextFunction = CFUNCTYPE(None, c_void_p, c_char_p)
SpendFunction = CFUNCTYPE(None, c_void_p, c_size_t)


class External(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("function", ExternalFunction),
        ("release", ReleaseFunction),
        ("user", c_void_p),
        ("arguments", POINTER(Value)),
        ("argument_count", c_size_t),
        ("result_types", POINTER(Type)),
        ("result_count", c_size_t),
    )


class CompileOptions(Structure):
    _fields_ = (
        ("source", Source),
        ("id", c_char_p),
        ("is_backward", c_bool),
        ("host_calls", POINTER(c_char_p)),
        ("host_call_count", c_size_t),
        ("trace", c_char_p),
        ("logs", c_char_p),
        ("dumps", c_char_p),
        ("disable", c_char_p),
        ("verify", c_bool),
        ("on_log", TextFunction),
        ("on_event", TextFunction),
        ("user", c_void_p),
    )


class Run(Structure):
    _fields_ = (
        ("inputs", POINTER(Tensor)),
        ("input_count", c_size_t),
        ("numbers", POINTER(Value)),
        ("number_count", c_size_t),
        ("outputs", POINTER(Tensor)),
        ("output_count", c_size_t),
        ("seed", c_uint64),
        ("thread_count", c_int),
        ("cuda_stream", c_void_p),
        ("allocates_outputs", c_bool),
        ("spend_input", SpendFunction),
        ("is_spendable", POINTER(c_bool)),
        ("user", c_void_p),
    )


WatchFunction = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, ctypes.c_double)

_VALUE_OUT = POINTER(Value)
_ERROR = POINTER(Error)

# The result, and then the parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "context_new": (c_void_p, c_void_p, _ERROR),
    "context_trim": (None, c_void_p),
    "context_peak": (c_size_t, c_void_p),
    "context_watch": (None, c_void_p, WatchFunction, c_void_p),
    "lend_to_emulator": (c_bool, c_void_p, c_size_t),
    "has_function": (c_bool, c_void_p, c_char_p),
    "graph_new": (c_void_p, c_void_p, _ERROR),
    "graph_free": (None, c_void_p),
    "add_size": (c_bool, c_void_p, c_char_p, c_int64, _VALUE_OUT, _ERROR),
    "add_number": (c_bool, c_void_p, c_char_p, Value, _VALUE_OUT, _ERROR),
    "compute": (c_bool, c_void_p, Value, c_char_p, Value, _VALUE_OUT, _ERROR),
    "add_input": (c_bool, c_void_p, c_char_p, POINTER(Type), _VALUE_OUT, _ERROR),
    "apply": (c_bool, c_void_p, POINTER(Call), _VALUE_OUT, _ERROR),
    "set_source": (c_bool, c_void_p, POINTER(Source), _ERROR),
    "set_random_key": (c_bool, c_void_p, Value, _ERROR),
    "type_of": (c_bool, c_void_p, Value, POINTER(Type), _ERROR),
    "add_output": (c_bool, c_void_p, Value, POINTER(Value), _ERROR),
    "add_external": (c_bool, c_void_p, POINTER(External), _VALUE_OUT, _ERROR),
    "compile": (c_void_p, c_void_p, POINTER(CompileOptions), _ERROR),
    "program_free": (None, c_void_p),
    "describe_outputs": (c_bool, c_void_p, POINTER(Run), _ERROR),
    "release": (None, c_void_p, c_void_p, c_size_t),
}

lib = ctypes.CDLL(str(Path(__file__).with_name("libfusec.so")))
for _name, (_result, *_parameters) in _SIGNATURES.items():
    _function = getattr(lib, f"fusec_{_name}")
    _function.restype = _result
    _function.argtypes = _parameters

# Its three pointers are converted once for all calls, so ctypes is not told of them.
lib.fusec_run.restype = c_bool


def checked(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is its error, and raises that."""
    error = Error()
    result = function(*arguments, error)
    if not result:
        raise error.exception()
    return result
