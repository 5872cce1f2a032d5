"""Reduces Dynamo's messages to the part that is the same on every machine and in every run."""

from __future__ import annotations

import re

from fusecheck_drivers.core.places import Frame, innermost_user_frame, parse_stack

_RESUME_FRAME = re.compile(r"(?:torch_dynamo_resume_in_)+(.+?)(?:_at_\d+)+")
_BREAK_HEADING = re.compile(r"Graph break in user code at (.+):(\d+)")


def source_function(name: str) -> str:
    """Returns the name of the function that a resume frame continues."""
    match = _RESUME_FRAME.fullmatch(name)
    return match[1] if match else name


def guard_reason(text: str) -> str:
    """Keeps the entry's id and the guard that failed, without comments, hints or addresses."""
    reason = text.partition("\n")[0].partition("  #")[0].strip()
    reason = re.sub(r", type=<[^>]*>", "", reason)
    return re.sub(r"___check_(obj|type)_id\((.*), \d+\)", r"___check_\1_id(\2)", reason)


def break_reason(text: str) -> str:
    """Returns the kind of a break, and what it names if the kind alone says too little."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    explained = (i for i, line in enumerate(lines) if line.startswith("Explanation:") and i > 0)
    index = next(explained, None)
    if index is None:
        return lines[0].removeprefix("Graph Break Reason: ") if lines else "unknown"
    kind = lines[index - 1].rpartition("Graph Break Reason: ")[2]
    subject = re.search(r"`([\w.]+)(?:\(\))?`", lines[index])
    if subject and subject[1] not in kind:
        return f"{kind}: {subject[1]}"
    return kind


def parse_break(text: str) -> tuple[Frame, str] | None:
    """Reads a `dynamo_graph_break_reason` record. A break in a library is its caller's."""
    heading = _BREAK_HEADING.match(text)
    if heading is None:
        return None
    message, _, rest = text[heading.end() :].partition("User code traceback:")
    stack = parse_stack(rest.partition("Traceback (most recent call last):")[0])
    frame = innermost_user_frame(stack) or Frame(heading[1], int(heading[2]), "")
    return frame, break_reason(message)
