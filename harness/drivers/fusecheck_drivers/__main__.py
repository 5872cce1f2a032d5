"""Starts a driver: `python PATH/fusecheck_drivers torch|torchscript|xla`.

Nothing here imports PyTorch before the channel is open, so that a missing or broken installation
reaches the user as one clear message.
"""

from __future__ import annotations

import importlib
import os
import sys

if not __package__:
    # Started by its path, so that the user's PYTHONPATH is the user's alone.
    sys.path[:1] = [os.getcwd(), os.path.dirname(sys.path[0])]

from fusecheck_drivers.core.channel import Channel

DRIVER_MODULES = {
    "torch": "fusecheck_drivers.inductor.driver",
    "torchscript": "fusecheck_drivers.torchscript.driver",
    "xla": "fusecheck_drivers.xla.driver",
}
OLDEST_PYTORCH = "2.10"

# Only the case sets logs and dumps.
LOG_VARIABLES = ("TORCH_LOGS", "TORCH_LOGS_OUT", "TORCH_LOGS_FORMAT", "PYTORCH_JIT_LOG_LEVEL")


def pytorch_problem() -> str | None:
    """Imports PyTorch, and says what keeps it from serving, if anything does."""
    advice = f"set FUSECHECK_PYTHON to a Python that has PyTorch {OLDEST_PYTORCH} or later"
    try:
        import torch
    except Exception as error:  # A broken installation raises more than ImportError.
        return f"{sys.executable} cannot import PyTorch ({error}); {advice}"
    if torch.__version__ < OLDEST_PYTORCH:  # PyTorch's version strings compare as versions.
        return f"{sys.executable} has PyTorch {torch.__version__}; {advice}"
    return None


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] not in DRIVER_MODULES:
        print(f"usage: python fusecheck_drivers {'|'.join(DRIVER_MODULES)}", file=sys.stderr)
        return 2
    try:
        channel = Channel.inherited()
    except OSError:
        print("descriptors 3 and 4 are not open: fusecheck starts this program", file=sys.stderr)
        return 2

    for variable in LOG_VARIABLES:
        os.environ.pop(variable, None)
    if problem := pytorch_problem():
        channel.send("unavailable", message=problem)
        return 1

    from fusecheck_drivers.core.server import serve

    module = importlib.import_module(DRIVER_MODULES[arguments[0]])
    if arguments[0] == "xla":  # It runs no PyTorch compiler, so it has a server of its own.
        module.serve(channel)
    else:
        serve(channel, module.Driver())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
