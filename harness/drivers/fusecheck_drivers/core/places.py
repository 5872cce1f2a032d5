"""Tells the user's code from libraries, and names places the same way on every machine."""

from __future__ import annotations

import functools
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch

CALL_FILE = "<call>"  # What a call's expression is compiled under.
DRIVER_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
BACKEND_FOLDER = os.path.join(os.path.dirname(DRIVER_FOLDER), "fusec")
TORCH_FOLDER = os.path.dirname(os.path.realpath(torch.__file__))

_FRAME_LINE = re.compile(r'^\s*File "(.+)", line (\d+), in (\S+)', re.MULTILINE)
_GENERATED_FILE = re.compile(r".*/[a-z0-9]{2}/c[a-z0-9]{51}\.py")  # As Inductor's cache names them.


class Frame(NamedTuple):
    path: str
    line: int
    function: str


def parse_stack(text: str) -> list[Frame]:
    """Reads the frames of a formatted Python stack, outermost first."""
    return [Frame(path, int(line), name) for path, line, name in _FRAME_LINE.findall(text)]


@functools.cache
def _library_folders() -> tuple[str, ...]:
    """Longest first, as site-packages lies inside the standard library."""
    folders = {sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()}
    folders.update(path for path in sys.path if path.endswith(("site-packages", "dist-packages")))
    return tuple(sorted((os.path.realpath(path) for path in folders), key=len, reverse=True))


@functools.cache
def library_name(path: str) -> str | None:
    """Returns a file's path within its library, or None if the file is the user's."""
    if path.startswith("<"):
        return re.sub(r"(?<=>)\.\d+.*", "", path)  # FX numbers its code through the process.
    if not os.path.isabs(path):
        return None
    if _GENERATED_FILE.fullmatch(path):
        return "<generated>"
    path = os.path.realpath(path)
    for package in (TORCH_FOLDER, DRIVER_FOLDER, BACKEND_FOLDER):
        if path.startswith(package + os.sep):
            return os.path.relpath(path, os.path.dirname(package))
    for folder in _library_folders():
        if path.startswith(folder + os.sep):
            return os.path.relpath(path, folder)
    return None


def is_user_file(path: str) -> bool:
    return library_name(path) is None


def is_user_module(module: object) -> bool:
    """An extension module never is, since it cannot be loaded twice."""
    attributes = getattr(module, "__dict__", {})
    if path := attributes.get("__file__"):
        return bool(path.endswith(".py") and os.path.isabs(path) and is_user_file(path))
    folders = getattr(attributes.get("__spec__"), "submodule_search_locations", None) or ()
    return any(is_user_file(os.path.join(folder, "__init__.py")) for folder in folders)


def is_loading_a_library(frame: Any) -> bool:
    """Whether the frame runs on behalf of a library's top level."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    path = frame.f_code.co_filename if frame else ""
    return os.path.isabs(path) and not is_user_file(path) and not path.endswith("__main__.py")


def innermost_user_frame(stack: Iterable[Frame]) -> Frame | None:
    return next((frame for frame in reversed(list(stack)) if is_user_file(frame.path)), None)


def called_by_user(*go_betweens: str) -> bool:
    """Whether the nearest caller, the driver and the named modules aside, is the user's code."""
    passed_over = ("fusecheck_drivers.", *go_betweens)
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(passed_over):
        frame = frame.f_back
    return frame.f_code.co_filename == CALL_FILE or is_user_file(frame.f_code.co_filename)


class Places:
    """Writes places for one program, whose code is compiled under the relative name `file`."""

    def __init__(self, file: str, folder: str) -> None:
        self.file = file
        self.folder = os.path.realpath(folder)

    def name(self, path: str) -> str:
        if not os.path.isabs(path):
            return library_name(path) or path
        return library_name(path) or os.path.relpath(os.path.realpath(path), self.folder)

    def place(self, frame: Frame) -> dict[str, Any]:
        return {"function": frame.function, "file": self.name(frame.path), "line": frame.line}

    def operation(self, name: str, frame: Frame | None) -> dict[str, Any]:
        if frame is None:
            return {"name": name, "line": 0}
        if frame.path == self.file:
            return {"name": name, "line": frame.line}
        return {"name": name, "file": self.name(frame.path), "line": frame.line}

    def scrub(self, text: str) -> str:
        """Takes this machine's folders and this run's addresses out of a message."""
        folders = {self.folder, os.path.dirname(TORCH_FOLDER), *_library_folders()} - {os.sep}
        for folder in sorted(folders, key=len, reverse=True):
            text = text.replace(folder + os.sep, "")
        return re.sub(r"\b0x[0-9a-f]{8,}\b|\b\d{14,15}\b(?=\))", "ADDRESS", text)
