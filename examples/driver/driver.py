"""A whole driver, for a toy compiler. Copy it, and put your compiler in the toy's place.

The toy's programs are Python functions of float32 vectors. Its `jit` traces `+` and `*` into one
loop, and traces again for each new length. docs/protocol.md defines every request and event.
"""

from __future__ import annotations

import json
import operator
import os
import struct
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

requests = os.fdopen(3, "r")
events = os.fdopen(4, "w")
sent: Counter[str] = Counter()


def send(event: str, **fields: Any) -> None:
    print(json.dumps({"event": event, **fields}), file=events, flush=True)
    sent[event] += 1


class Toy:
    """The compiler. It reports what it does, and leaves judging to the harness."""

    def __init__(self) -> None:
        self.operations: list[dict[str, Any]] = []
        self.functions = 0

    def jit(self, function: Callable[..., Vector]) -> Callable[..., Vector]:
        code = function.__code__
        place = {"function": code.co_name, "file": code.co_filename, "line": code.co_firstlineno}
        number = self.functions
        self.functions += 1
        lengths: list[int] = []

        def run(*vectors: Vector) -> Vector:
            first = len(self.operations)
            result = function(*vectors)
            if len(result.values) not in lengths:
                graph = f"{number}/{len(lengths)}"
                if lengths:
                    reasons = [f"length {len(result.values)} is not {old}" for old in lengths]
                    send("recompile", id=graph, reasons=reasons, **place)
                lengths.append(len(result.values))
                traced = self.operations[first:]
                kernel = {"kind": "kernel", "operations": traced}
                send("graph", id=graph, operations=traced, **place)
                send("plan", id=graph, direction="forward", differentiable=[], steps=[kernel])
            return result

        return run


class Vector:
    def __init__(self, toy: Toy, values: list[float]) -> None:
        self.toy = toy
        self.values = values

    def _apply(self, name: str, other: Vector) -> Vector:
        self.toy.operations.append({"name": name, "line": sys._getframe(2).f_lineno})
        return Vector(self.toy, list(map(getattr(operator, name), self.values, other.values)))

    def __add__(self, other: Vector) -> Vector:
        return self._apply("add", other)

    def __mul__(self, other: Vector) -> Vector:
        return self._apply("mul", other)


def read_vectors(path: str, toy: Toy) -> dict[str, Vector]:
    content = Path(path).read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    vectors = {}
    for name, entry in json.loads(content[8:start]).items():
        if entry["dtype"] != "F32" or len(entry["shape"]) != 1:
            raise TypeError(f"{name} is not a float32 vector")
        offset = start + entry["data_offsets"][0]
        values = struct.unpack_from(f"<{entry['shape'][0]}f", content, offset)
        vectors[name] = Vector(toy, list(values))
    return vectors


def write_vectors(path: str, vectors: dict[str, Vector]) -> None:
    header, data = {}, b""
    for name, vector in vectors.items():
        count = len(vector.values)
        offsets = [len(data), len(data) + 4 * count]
        header[name] = {"dtype": "F32", "shape": [count], "data_offsets": offsets}
        data += struct.pack(f"<{count}f", *vector.values)
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)


def run(request: dict[str, Any]) -> None:
    toy = Toy()  # Every request starts from a clean state.
    sent.clear()
    names: dict[str, Any] = {"jit": toy.jit if request["mode"] == "compiled" else lambda f: f}
    results = {}
    try:
        if request.get("params"):
            raise ValueError("the toy takes no params")
        exec(compile(request["program"], request["file"], "exec"), names)
        if "input_file" in request:
            names.update(read_vectors(request["input_file"], toy))
        for index, call in enumerate(request["calls"]):
            send("call", index=index)
            results[f"call{index}.out0"] = eval(call, names)
            send("result", index=index, structure="T", outputs=1)
    except Exception as error:
        send("error", kind=type(error).__name__, message=str(error))
    if "result_file" in request:
        write_vectors(request["result_file"], results)
    used = sorted({operation["name"] for operation in toy.operations})
    send("done", graphs=sent["graph"], plans=sent["plan"], sent=sent, operations=used)


if __name__ == "__main__":
    observes = ["graphs", "recompiles", "fusion"]
    devices = {"cpu": "native"}
    send("hello", protocol=1, driver="toy", version="1.0", observes=observes, devices=devices)
    for line in requests:
        run(json.loads(line))
