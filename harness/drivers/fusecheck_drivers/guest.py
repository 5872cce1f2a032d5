"""The `torch` driver for a model that another Python process already holds, as a test does.

That process forks, and its child waits here. Each request gets a fork of the child, and so finds
the model, its closures and every patched global just as the test left them, and changes none.
fusecheck starts a relay, which hands over its descriptors.
"""

from __future__ import annotations

import os
import select
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

# Every fork would spend seconds on importing this.
import torch._inductor.compile_fx

from fusecheck_drivers.core.channel import Channel
from fusecheck_drivers.core.server import answer, greet
from fusecheck_drivers.inductor.driver import Driver

PROGRAM = """\
import torch
from fusecheck_drivers import guest

model, args, kwargs = guest.subject.model, guest.subject.args, guest.subject.kwargs
compiled = torch.compile(model)

def call():
    with guest.subject.modes():
        return compiled(*args, **kwargs)
"""
CALL = "call()"

_LOOK_AGAIN_SECONDS = 0.01


@dataclass(frozen=True)
class Subject:
    model: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    modes: Callable[[], AbstractContextManager[object]]
    modules: list[str]  # Their globals are its state too.
    folder: str  # Places are named from here.
    proofs: Path  # A folder that remembers which hooks have been proved.


subject: Subject


def _proof_problem(backend: str | None) -> str | None:
    mark = subject.proofs / (backend or "inductor")
    driver = Driver()
    problem = None if mark.exists() else driver.proof.problem(driver.compiled, backend)
    if not problem:
        mark.touch()
    return problem


def _answer_in_a_fork(fields: dict[str, Any], channel: Channel, relay: socket.socket) -> int:
    """Returns how the fork ended, as `subprocess` would. It is killed if the relay is."""
    pid = os.fork()
    if pid == 0:
        try:
            own = {"folder": subject.folder, "import_path": [], "modules": subject.modules}
            answer(fields | own, channel, Driver(), _proof_problem)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    while True:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if select.select([relay], [], [], _LOOK_AGAIN_SECONDS)[0]:
            os.kill(pid, signal.SIGKILL)


def _serve_one(relay: socket.socket) -> None:
    output, errors, requests, events = socket.recv_fds(relay, 1, 4)[1]
    for given, own in (output, 1), (errors, 2):
        os.dup2(given, own)
        os.close(given)
    status = 0
    with open(requests, encoding="utf-8") as reader, open(events, "w", encoding="utf-8") as writer:
        channel = Channel(reader, writer)
        greet(channel, Driver())
        for fields in channel.requests():
            if status := _answer_in_a_fork(fields, channel, relay):
                break
    relay.sendall(str(status).encode())


def serve(given: Subject, listener: socket.socket, lifeline: socket.socket) -> None:
    """Returns when the other end of the lifeline closes."""
    global subject
    subject = given

    # The test runner's capture and filters are no part of the model, and CUDA cannot be forked.
    sys.stdout, sys.stderr = (open(n, "w", encoding="utf-8", closefd=False) for n in (1, 2))  # noqa: SIM115
    warnings.resetwarnings()
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.cuda.is_available = lambda: False
    while lifeline not in select.select([listener, lifeline], [], [])[0]:
        with listener.accept()[0] as relay, suppress(ConnectionError):
            _serve_one(relay)
