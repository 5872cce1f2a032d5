"""What the driver says of the machine's GPU."""

from __future__ import annotations

import os

import torch

_CONTROL_FILE = "/dev/nvidiactl"


def _is_meant_to_be_there() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return bool(torch.version.cuda) and os.path.exists(_CONTROL_FILE) and not is_hidden


def describe() -> tuple[dict[str, str], dict[str, str]]:
    """The `devices` and the `unusable` of `hello`. A GPU that is broken is no missing one."""
    devices = {"cpu": "native"}
    if not torch.cuda.is_available() and not _is_meant_to_be_there():
        return devices, {}
    try:
        return devices | {"cuda": torch.cuda.get_device_name()}, {}
    except RuntimeError as error:
        return devices, {"cuda": str(error)}


def is_lost() -> bool:
    """After an error such as an illegal address, every later call in this process would fail."""
    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False
