"""What the `torch` driver does about a GPU, as far as that shows without one."""

from unittest import mock

import torch

from fusecheck_drivers.core import gpu
from fusecheck_drivers.core.timing import best_time
from fusecheck_drivers.inductor.driver import Driver
from support import DriverTest, SuiteTest, findings_of, on_the_oldest

DRIVER = Driver()

# Inductor's own check and its own message, on a graph of fake CUDA tensors.
MIXES_DEVICES = """
    import inspect
    from torch._dynamo.backends.cudagraphs import get_device_node_mapping
    from torch._inductor import cudagraph_utils
    from torch._subclasses.fake_tensor import FakeTensorMode

    def scaled(t, factor):
        return t * factor

    def check(graph, examples):
        for node in graph.graph.nodes:
            node.meta["val"] = node.meta.get("example_value")
        checker = cudagraph_utils.check_multiple_devices_or_any_cpu_nodes
        flags = inspect.getfullargspec(checker).kwonlyargs
        torch._dynamo.utils.counters.clear()
        with torch._inductor.config.patch(graph_partition=False):
            reason = checker(get_device_node_mapping(graph), **dict.fromkeys(flags, False))
        cudagraph_utils.log_cudagraph_skip_and_bump_counter(reason)
        return graph

    with FakeTensorMode():
        step = torch.compile(lambda x, rate: scaled(x.tanh(), rate), backend=check)
        step(torch.empty(4, device="cuda"), torch.empty(()))
"""


class StateTest(DriverTest):
    def test_one_that_is_busy_is_unusable_and_not_missing(self):
        busy = mock.Mock(side_effect=RuntimeError("busy"))
        with mock.patch.multiple(torch.cuda, is_available=lambda: True, get_device_name=busy):
            self.assertEqual(gpu.describe(), ({"cpu": "native"}, {"cuda": "busy"}))

    def test_a_dead_context_is_noticed(self):
        dead = mock.Mock(side_effect=RuntimeError("illegal address"))
        with mock.patch.multiple(torch.cuda, is_initialized=lambda: True, synchronize=dead):
            self.assertTrue(gpu.is_lost())
        self.assertFalse(gpu.is_lost())


class SkipTest(DriverTest):
    def test_a_skip_has_its_reason_and_the_users_stack(self):
        run = self.run_program(DRIVER.compiled, MIXES_DEVICES, "0")
        self.assertEqual(run.fields("cudagraph_skip", "function", "line"), [("scaled", 8)])
        reason = run.fields("cudagraph_skip", "reason")[0]
        self.assertRegex(reason, r"(?s)^cpu device \(\w+\). Found from:\n.*<lambda>.*t \* factor")


@on_the_oldest
class SkipCaseTest(SuiteTest):
    def test_skips_are_counted_where_inductor_compiles(self):
        def case(name, options, skips):
            text = f"""
                program: |
                  import torch
                  f = torch.compile(lambda x: x @ x.t(), {options})
                calls: ["f(torch.ones(2, 3))"]
                golden: false
                expect: {{cudagraph_skips: {skips}}}
            """
            self.write(f"cases/{name}.yaml", text)

        case("new", "mode='reduce-overhead'", 0)
        case("unseen", "backend='aot_eager'", 0)
        outcomes = self.outcomes("--driver=torch", "-j1", status=None)
        statuses = {name: outcome["verdict"] for name, outcome in outcomes.items()}
        self.assertEqual(statuses, {"new": "fail", "unseen": "error"})
        self.assertIn("expected 0, found 1", findings_of(outcomes["new"]))


class QueuedWork:
    """A GPU on which a call returns at once, and takes 3 ms once it is warm."""

    def __init__(self):
        self.costs = iter([900, 500, 1])
        self.queued = self.done = 0

    def call(self):
        self.queued += next(self.costs, 3)

    def synchronize(self):
        self.done = self.queued

    def event(self, enable_timing):
        event = mock.Mock()
        event.record = lambda: setattr(event, "at", self.queued)
        event.elapsed_time = lambda end: end.at - event.at if end.at <= self.done else None
        return event


class TimingTest(DriverTest):
    def test_queued_work_is_timed_with_events_after_a_warm_up(self):
        card = QueuedWork()
        patches = {"synchronize": card.synchronize, "Event": card.event}
        with mock.patch.multiple(torch.cuda, is_initialized=lambda: True, **patches):
            self.assertEqual(best_time(card.call, 0.01), 0.003)
