"""The `run` request of docs/protocol.md."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


class SettingError(Exception):
    """The fault lies in the case's settings or the environment, not in its program."""


@dataclass(frozen=True)
class Input:
    name: str
    device: str = "cpu"
    grad: bool = False


@dataclass(frozen=True)
class Nudge:
    size: float
    most_steps: int
    salt: int
    sign: int


@dataclass(frozen=True)
class Bench:
    seconds: float
    profile: bool = False
    hold: bool = False


@dataclass(frozen=True)
class Tree:
    root: str
    instead_of: str


@dataclass(frozen=True)
class Request:
    program: str
    compiled: bool = True
    exact: bool = False
    backend: str | None = None
    file: str = "program.py"
    folder: str = "."
    import_path: tuple[str, ...] = ()
    params: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    inputs: tuple[Input, ...] = ()
    input_file: str | None = None
    calls: tuple[str, ...] = ()
    result_file: str | None = None
    nudges: tuple[Nudge, ...] = ()
    only: frozenset[str] | None = None
    float32_will_do: bool = False
    probe: str | None = None
    values_only: bool = False
    expects_error: bool = False
    logs: str = ""
    dump: str = ""
    bench: Bench | None = None
    tree: Tree | None = None
    modules: frozenset[str] = frozenset()  # Imported already, but counted as the program's.


def parse_bench(fields: dict[str, Any]) -> Bench:
    return Bench(fields["seconds"], fields.get("profile", False), fields.get("hold", False))


def parse_request(fields: dict[str, Any]) -> Request:
    if fields.get("request") != "run" or fields.get("mode") not in ("compiled", "eager", "exact"):
        raise SettingError("this driver serves only `run` requests, compiled, eager or exact")
    tree = fields.get("tree")
    return Request(
        program=fields["program"],
        compiled=fields["mode"] == "compiled",
        exact=fields["mode"] == "exact",
        backend=fields.get("backend"),
        file=fields["file"],
        import_path=tuple(fields.get("import_path", ())),
        folder=fields.get("folder") or ".",
        params=fields.get("params") or {},
        seed=fields.get("seed", 0),
        inputs=tuple(
            Input(entry["name"], entry.get("device", "cpu"), entry.get("grad", False))
            for entry in fields.get("inputs", ())
        ),
        input_file=fields.get("input_file"),
        calls=tuple(fields.get("calls", ())),
        result_file=fields.get("result_file"),
        nudges=tuple(
            Nudge(entry["size"], entry["most_steps"], entry["salt"], entry["sign"])
            for entry in fields.get("nudges", ())
        ),
        only=frozenset(fields["only"]) if "only" in fields else None,
        float32_will_do=fields.get("float32_will_do", False),
        probe=fields.get("probe"),
        values_only=fields.get("values_only", False),
        expects_error=fields.get("expects_error", False),
        logs=fields.get("logs") or "",
        dump=fields.get("dump") or "",
        bench=parse_bench(fields["bench"]) if fields.get("bench") else None,
        tree=Tree(tree["root"], tree["instead_of"]) if tree else None,
        modules=frozenset(fields.get("modules", ())),
    )
