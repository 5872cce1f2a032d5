"""Sets torch.compile up for one request: a clean state, no hiding caches, and every hook."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
import torch._dynamo
import torch._functorch.config
import torch._inductor.config
import torch._inductor.metrics
from torch._dynamo import compiled_autograd
from torch._dynamo.utils import clear_compilation_metrics, counters
from torch._subclasses.fake_tensor import FakeTensorMode

from fusecheck_drivers.core.report import Report
from fusecheck_drivers.core.request import Request, SettingError
from fusecheck_drivers.inductor.backends import backend_chosen
from fusecheck_drivers.inductor.capture import Capture
from fusecheck_drivers.inductor.cudagraphs import cudagraph_skips_observed
from fusecheck_drivers.inductor.fusec_backend import fusec_observed
from fusecheck_drivers.inductor.kernels import kernels_observed
from fusecheck_drivers.inductor.logs import logs_forwarded
from fusecheck_drivers.inductor.phases import phases_timed
from fusecheck_drivers.inductor.probes import operations_probed
from fusecheck_drivers.inductor.profiling import fusec_profiled, inductor_profiled
from fusecheck_drivers.inductor.skips import Skips


def _forget_compiled_code() -> None:
    torch._dynamo.reset()
    compiled_autograd.reset()
    torch._inductor.metrics.reset()
    FakeTensorMode.cache_clear()
    clear_compilation_metrics()
    counters.clear()


@contextmanager
def _on_every_thread(config: Any, name: str, value: Any) -> Iterator[None]:
    """`config.patch` alone would hold only for the thread that calls it."""
    entry = config._config[name]
    default, entry.default = entry.default, value
    try:
        with config.patch({name: value}):
            yield
    finally:
        entry.default = default


@contextmanager
def observed(request: Request, report: Report) -> Iterator[None]:
    if request.dump and request.backend != "fusec":
        raise SettingError("torch.compile has no per-pass dumps; `logs` takes TORCH_LOGS' names")
    _forget_compiled_code()
    capture = Capture(report)
    report.profile_additions = [inductor_profiled, fusec_profiled]
    with ExitStack() as stack:
        # A hit in either graph cache skips the scheduler. The cache of C++ objects stays on.
        stack.enter_context(_on_every_thread(torch._inductor.config, "fx_graph_cache", False))
        stack.enter_context(
            _on_every_thread(torch._functorch.config, "enable_autograd_cache", False)
        )
        if request.values_only:
            stack.enter_context(_on_every_thread(torch._inductor.config, "fallback_random", True))
        stack.enter_context(torch.compiler.set_stance("default"))
        stack.enter_context(logs_forwarded(request.logs, report))
        stack.enter_context(capture.observed())
        stack.enter_context(Skips(report, capture).observed())
        stack.enter_context(backend_chosen(request.backend))
        if request.probe in ("operations", "traced operations"):
            stack.enter_context(operations_probed(report, request.probe == "operations"))
        stack.enter_context(kernels_observed(report, capture.add_steps))
        stack.enter_context(fusec_observed(request, report, capture))
        stack.enter_context(cudagraph_skips_observed(report))
        stack.enter_context(phases_timed(report))
        yield
    # Another backend would record no CUDA graph, and say nothing of it.
    if not capture.met_other_backend:
        report.also_observes.append("cudagraphs")
    if counters["inductor"]["fxgraph_cache_hit"] or counters["inductor"]["fxgraph_cache_miss"]:
        raise SettingError("the program turns on `fx_graph_cache`, which hides Inductor's kernels")
