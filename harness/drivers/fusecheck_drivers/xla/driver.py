"""Serves `bench` requests. It observes nothing but timings, and checks its own values."""

from __future__ import annotations

import os
from typing import Any

import torch

from fusecheck_drivers.core import settings
from fusecheck_drivers.core.channel import PROTOCOL_VERSION, Channel
from fusecheck_drivers.core.eager import compiling_disabled
from fusecheck_drivers.core.failure import describe_failure
from fusecheck_drivers.core.places import CALL_FILE, Places
from fusecheck_drivers.core.program import Program, fresh_program
from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request, SettingError, parse_request
from fusecheck_drivers.core.tensor_file import read_tensors
from fusecheck_drivers.core.timing import best_time


def _time_calls(request: Request, program: Program, channel: Channel) -> None:
    from fusecheck_drivers.xla.step import Step  # Imports JAX, which `serve` has looked for.

    if request.bench is None or any(entry.device != "cpu" for entry in request.inputs):
        raise SettingError("the xla driver serves only `fusecheck bench --peers`, on the CPU")
    settings.seed_generators(request.seed)
    program.run()
    stored = read_tensors(request.input_file) if request.input_file else {}
    inputs = {entry.name: stored[entry.name].requires_grad_(entry.grad) for entry in request.inputs}

    for index, text in enumerate(request.calls):
        channel.send("call", index=index)
        code = compile(text.strip(), CALL_FILE, "eval", dont_inherit=True)

        def evaluate(*tensors: torch.Tensor, code: Any = code) -> Any:
            vars(program.module).update(zip(inputs, tensors, strict=True))
            return eval(code, vars(program.module))

        step = Step(evaluate, list(inputs.values()), request.seed, index)
        first_seconds = step.run_first()
        channel.send("result", index=index, structure=step.structure, outputs=step.output_count)
        seconds = best_time(step, request.bench.seconds)
        channel.send("timing", index=index, seconds=seconds, first_seconds=first_seconds)


def serve(channel: Channel) -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"
    try:
        import jax
    except ImportError as error:
        advice = "set FUSECHECK_PYTHON to a Python that has both PyTorch and JAX"
        channel.send("unavailable", message=f"the XLA peer cannot import JAX ({error}); {advice}")
        return
    jax.config.update("jax_enable_x64", True)  # Or float64 and int64 would be narrowed.
    channel.send(
        "hello",
        protocol=PROTOCOL_VERSION,
        driver="xla",
        version=jax.__version__,
        observes=["timing"],
        devices={"cpu": "native"},
    )
    for fields in channel.requests():
        request = parse_request(fields)
        places = Places(request.file, request.folder)
        with fresh_program(request) as program:
            try:
                with compiling_disabled(), settings.settings_restored(Report(channel, places)):
                    _time_calls(request, program, channel)
            except (Exception, SystemExit) as error:
                channel.send("error", **describe_failure(error, places, None))
        channel.send("done", graphs=0, plans=0, operations=[])
