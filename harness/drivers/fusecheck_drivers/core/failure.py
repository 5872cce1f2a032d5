"""Turns an exception into the fields of an `error` event, with the user's frames alone."""

from __future__ import annotations

import linecache
import traceback
from typing import Any

from fusecheck_drivers.core.backward import Backward
from fusecheck_drivers.core.places import Frame, Places, is_user_file
from fusecheck_drivers.core.request import SettingError

_ADDED_PASS = (
    "This comes from the backward pass that fusecheck runs on a result that needs gradients.\n"
    "If there should be none, detach the result, or call backward() yourself.\n"
)


def _is_from_added_pass(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code is Backward.run.__code__ for frame, _ in frames)


def summarised_frames(stack: Any) -> list[Frame]:
    return [Frame(entry.filename, entry.lineno or 0, entry.name) for entry in stack or ()]


def _user_frames(error: BaseException) -> list[Frame]:
    frames = summarised_frames(traceback.extract_tb(error.__traceback__))
    # Code that Dynamo was tracing never ran, so it is not in the traceback.
    frames += summarised_frames(getattr(error, "real_stack", None))
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append(Frame(error.filename, error.lineno, "<module>"))
    return [frame for frame in frames if is_user_file(frame.path)]


def _format_frame(frame: Frame, places: Places) -> str:
    source = linecache.getline(frame.path, frame.line).strip()
    place = f'  File "{places.name(frame.path)}", line {frame.line}, in {frame.function}\n'
    return place + (f"    {source}\n" if source else "")


def describe_failure(error: BaseException, places: Places, call: int | None) -> dict[str, Any]:
    kind = type(error).__name__
    message = places.scrub(error.msg if isinstance(error, SyntaxError) else str(error)).strip()
    if isinstance(error, SettingError):
        return {"kind": kind, "message": message}

    frames = _user_frames(error)
    stack = "".join(_format_frame(frame, places) for frame in frames)
    fields: dict[str, Any] = {
        "kind": "SyntaxError" if isinstance(error, SyntaxError) else kind,
        "message": message,
        "traceback": f"Traceback (most recent call last):\n{stack}{kind}: {message}\n",
    }
    if isinstance(error, SyntaxError):
        fields["column"] = error.offset
    if not frames and _is_from_added_pass(error):
        fields["traceback"] += _ADDED_PASS
    if not frames:
        return {**fields, "call": call}
    fields["line"] = frames[-1].line
    if frames[-1].path != places.file:
        fields["file"] = places.name(frames[-1].path)
    return fields
