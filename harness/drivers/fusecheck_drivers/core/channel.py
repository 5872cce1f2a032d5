"""The two descriptors of docs/protocol.md: requests in, events out, one JSON object a line."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any, Protocol, TextIO

PROTOCOL_VERSION = 1
REQUEST_DESCRIPTOR = 3
EVENT_DESCRIPTOR = 4


class Events(Protocol):
    """Wherever events go."""

    def send(self, event: str, /, **fields: Any) -> None: ...


class Channel:
    def __init__(self, requests: TextIO, events: TextIO) -> None:
        self._requests = requests
        self._events = events

    @classmethod
    def inherited(cls) -> Channel:
        # A C++ compiler that held the descriptors would hide this process's death from the harness.
        for descriptor in (REQUEST_DESCRIPTOR, EVENT_DESCRIPTOR):
            os.set_inheritable(descriptor, False)
        return cls(
            os.fdopen(REQUEST_DESCRIPTOR, "r", encoding="utf-8"),
            os.fdopen(EVENT_DESCRIPTOR, "w", encoding="utf-8", errors="replace"),
        )

    def requests(self) -> Iterator[dict[str, Any]]:
        for line in self._requests:
            yield json.loads(line)

    def send(self, event: str, /, **fields: Any) -> None:
        """Sends at once, so that a crash loses nothing. A field that is None is left out."""
        present = {name: value for name, value in fields.items() if value is not None}
        self._events.write(json.dumps({"event": event, **present}, ensure_ascii=False) + "\n")
        self._events.flush()


class Recording:
    """Keeps events instead of sending them."""

    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []

    def send(self, event: str, /, **fields: Any) -> None:
        self.events.append({"event": event, **fields})

    def named(self, event: str) -> list[dict[str, Any]]:
        return [fields for fields in self.events if fields["event"] == event]
