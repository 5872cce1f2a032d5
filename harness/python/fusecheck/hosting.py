"""Forks the test's process, so that the `torch` driver can run the model that it holds."""

from __future__ import annotations

import contextvars
import functools
import importlib
import os
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fusecheck.launch import HOME

_SOCKET = "driver.socket"

# It starts in the suite's folder.
RELAY = [sys.executable, "-I", "-S", os.path.join(HOME, "relay.py"), _SOCKET]


@functools.cache
def guest_module() -> Any:
    """The drivers lie where the program looks for them, and not on Python's path."""
    sys.path.append(os.path.join(HOME, "share", "fusecheck"))
    try:
        return importlib.import_module("fusecheck_drivers.guest")
    finally:
        sys.path.pop()


def current_modes() -> Callable[[], AbstractContextManager[object]]:
    """`no_grad` and its kin belong to a thread. The result enters those of this one."""
    import torch

    has_grad, is_inference = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    autocast = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else None

    @contextmanager
    def entered() -> Iterator[None]:
        with ExitStack() as stack:
            if is_inference:
                stack.enter_context(torch.inference_mode())
            stack.enter_context(torch.set_grad_enabled(has_grad))
            if autocast:
                stack.enter_context(torch.autocast("cpu", dtype=autocast))
            yield

    return entered


def _fork(child: Callable[[], None]) -> int:
    """It forks from a new thread. One that has used OpenMP would wait for ever, in the child, for
    workers that are not there."""
    pids: list[int] = []

    def fork() -> None:
        pids.append(os.fork())
        if pids == [0]:
            try:
                os.setpgid(0, 0)
                child()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[fork])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        thread.start()
        thread.join()
    return pids[0]


@contextmanager
def _listening(suite: Path) -> Iterator[socket.socket]:
    """The address of a socket is short, and the suite's path may not be."""
    folder = os.open(suite, os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(f"/proc/self/fd/{folder}/{_SOCKET}")
        finally:
            os.close(folder)
        listener.listen()
        yield listener


@contextmanager
def hosted(subject: Any, suite: Path) -> Iterator[None]:
    """Meanwhile, RELAY is a driver for the subject."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs, _listening(suite) as listener:

            def serve() -> None:
                ours.close()
                guest_module().serve(subject, listener, theirs)

            pid = _fork(serve)
        os.setpgid(pid, pid)
        try:
            yield
        finally:
            os.killpg(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
