"""The backward pass that the driver adds to a result, carried as far as autograd allows.

The program never asked for it, so a failure is only reported. The harness knows whether eager
failed too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from fusecheck_drivers.core import backward
from fusecheck_drivers.core.request import SettingError

_MOST_SINGLE_PASSES = 8


@dataclass
class AddedPass:
    """If it is partial, each output that allows one had a pass of its own."""

    targets: dict[str, torch.Tensor] = field(default_factory=dict)
    gradients: dict[str, torch.Tensor] = field(default_factory=dict)
    is_partial: bool = False
    error: Exception | None = None

    def note(self, error: Exception) -> None:
        if isinstance(error, SettingError):
            raise error
        self.is_partial = True
        self.error = self.error or error


def _run_singly(
    added: AddedPass,
    runner: backward.Backward,
    outputs: Sequence[Any],
    indices: Sequence[int],
    named: Mapping[str, torch.Tensor],
) -> None:
    added.is_partial = True
    for index in indices[:_MOST_SINGLE_PASSES]:
        alone = [*(None for _ in range(index)), outputs[index]]
        try:
            found = runner.run(alone, backward.gradient_targets(alone, named), retain=True)
        except Exception as error:
            added.note(error)
        else:
            added.gradients |= {f"{name} through output {index}": found[name] for name in found}


def add_pass(
    runner: backward.Backward,
    outputs: Sequence[Any],
    named: Mapping[str, torch.Tensor],
    own_passes: backward.OwnPasses,
    retain: bool = False,
) -> AddedPass:
    """`named` is as for `gradient_targets`. With `retain`, the graph stays for later calls."""
    added = AddedPass()
    trained = [i for i, output in enumerate(outputs) if backward.needs_gradients(output)]
    usable: list[int] = []
    with own_passes.paused():
        try:
            usable = own_passes.untouched(outputs, trained)
            # A pass that fails halfway has freed what the other outputs need.
            is_doomed = len(usable) > 1 and backward.lacks_a_derivative(outputs)
            if usable == trained and not is_doomed:
                targets = backward.gradient_targets(outputs, named)
                return AddedPass(targets, runner.run(outputs, targets, retain))
        except Exception as error:
            added.note(error)
        _run_singly(added, runner, outputs, usable if len(trained) > 1 else [], named)
    return added
