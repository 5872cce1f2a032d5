"""Runs bandwidth.py under PyTorch: race.py BACKEND [NAME=VALUE ...]

Each NAME is one of the script's constants. With DEVICE='cpu' it is a rehearsal.
"""

import ast
import functools
import pkgutil
import sys
from pathlib import Path

import torch

SCRIPT = Path(__file__).with_name("bandwidth.py")


def script_with(settings: list[str]) -> ast.Module:
    values = dict(setting.split("=", 1) for setting in settings)
    script = ast.parse(SCRIPT.read_text())
    for statement in script.body:
        if (
            isinstance(statement, ast.Assign)
            and (name := ast.unparse(statement.targets[0])) in values
        ):
            statement.value = ast.parse(values.pop(name), mode="eval").body
    if values:
        sys.exit(f"{SCRIPT.name} has no constant {', '.join(values)}")
    return script


def main(backend: str, *settings: str) -> None:
    chosen = pkgutil.resolve_name(backend) if ":" in backend else backend
    torch.compile = functools.partial(torch.compile, backend=chosen)
    exec(compile(script_with(list(settings)), SCRIPT, "exec"), {"__name__": "__main__"})


if __name__ == "__main__":
    main(*sys.argv[1:])
