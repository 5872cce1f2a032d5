"""The facts that the `torch` driver reports."""

from unittest import mock

import torch

from fusecheck_drivers.inductor import capture, messages
from fusecheck_drivers.inductor.driver import Driver
from support import DriverTest

DRIVER = Driver()


class ProofTest(DriverTest):
    def test_the_hooks_work(self):
        self.assertIsNone(DRIVER.proof.problem(DRIVER.compiled))

    def test_a_silent_hook_is_named(self):
        with mock.patch.object(capture.Capture, "_note_recompile"):
            self.assertIn("did not see the recompile", DRIVER.proof.problem(DRIVER.compiled))

    def test_a_missing_hook_is_named(self):
        with mock.patch.object(capture.convert_frame, "compile_frame", None):
            self.assertIn("convert_frame.compile_frame", DRIVER.proof.problem(DRIVER.compiled))


class CaptureTest(DriverTest):
    """These use Dynamo's eager backend, which spares them the C++ compiler."""

    def capture(self, body, *calls, options="", **settings):
        program = f"@torch.compile(backend='eager'{options})\ndef f(x, k=0):\n    {body}"
        return self.run_program(DRIVER.compiled, program, *calls, **settings)

    def test_a_break_in_a_callee_is_reported_once_in_its_own_file(self):
        self.write("helper.py", "def g(x):\n    print(end='')\n    return x.cos()")
        program = """
            from helper import g
            f = torch.compile(lambda x: g(x * 2) + 1, backend="eager")
        """
        run = self.run_program(DRIVER.compiled, program, "f(torch.ones(2))")
        self.assertEqual(
            run.fields("graph_break", "function", "file", "line"), [("g", "helper.py", 2)]
        )
        self.assertIn("print", run.fields("graph_break", "reason")[0])
        self.assertEqual(run.fields("graph", "function"), ["<lambda>", "g", "<lambda>"])
        self.assertEqual(run.named("skipped_frame"), [])

    def test_skips(self):
        rows = [
            ("a loop", "for _ in range(2):\n        x = x + 1\n        print(end='')", [6]),
            ("try", "try:\n        print(end='')\n    finally:\n        x = x + 1", [5]),
            ("a resume frame", "print(end='')\n    for _ in x:\n        print(end='')", [4, 6]),
            ("nothing to compile is no skip", "return x", []),
        ]
        for why, body, lines in rows:
            with self.subTest(why):
                run = self.capture(body, "f(torch.ones(2))")
                self.assertEqual(run.fields("graph_break", "line"), lines)
                expected = [("f", line) for line in lines[-1:]]
                self.assertEqual(run.fields("skipped_frame", "function", "line"), expected)

    def test_a_call_that_compiles_again_breaks_again(self):
        calls = (f"f(torch.ones({size}))" for size in (2, 2, 3))
        run = self.capture("y = x + 1\n    print(end='')\n    return y", *calls)
        self.assertEqual(run.fields("graph_break", "line"), [5, 5])

    def test_operations_inside_a_layer_keep_their_own_names(self):
        program = """
            layer = torch.nn.TransformerEncoderLayer(4, 1, 4)
            f = torch.compile(lambda x: layer(x), backend="eager")
        """
        run = self.run_program(DRIVER.compiled, program, "f(torch.ones(2, 4))")
        found = {(entry["name"], entry["line"]) for entry in run.fields("graph", "operations")[0]}
        self.assertLessEqual({("add", 3), ("relu", 3), ("layer_norm", 3)}, found)

    def test_a_break_under_fullgraph_is_an_error_on_its_line(self):
        run = self.capture("print(x)", "f(torch.ones(2))", options=", fullgraph=True", fails=True)
        self.assertEqual(run.fields("error", "line"), [4])
        self.assertEqual(run.named("skipped_frame"), [])

    def test_a_recompile_has_a_reason_for_each_entry(self):
        run = self.capture("return x * len(k)", *(f"f(torch.ones(2), '{k}')" for k in "abc"))
        expected = [["0/0: k == 'a'"], ["0/1: k == 'b'", "0/0: k == 'a'"]]
        self.assertEqual(run.fields("recompile", "reasons"), expected)

    def test_the_limit_is_not_a_skip(self):
        calls = (f"f(torch.ones({size}))" for size in range(2, 13))
        run = self.capture("return x + 1", *calls, options=", dynamic=False")
        counts = [len(run.named(event)) for event in ("graph", "recompile_limit", "skipped_frame")]
        self.assertEqual(counts, [8, 1, 0])

    def test_logs_change_no_fact_and_end_with_the_request(self):
        body = "for _ in range(2):\n        x = x * x.sum().item()"
        logged = self.capture(body, "f(torch.ones(2))", logs="capture,graph_breaks")
        quiet = self.capture(body, "f(torch.ones(2))")
        self.assertIn("start tracing f program.py:2", str(logged.fields("log", "text")))
        self.assertNotIn("start tracing", str(quiet.fields("log", "text")))
        for event in ("graph_break", "skipped_frame"):
            self.assertEqual(logged.named(event), quiet.named(event))

    def test_bad_settings(self):
        for settings in ({"logs": "recompiels"}, {"dump": "fuse"}):
            run = self.capture("return x", fails=True, **settings)
            self.assertEqual(run.fields("error", "kind"), ["SettingError"])

    def test_reasons_lose_what_changes_between_runs(self):
        text = "0/0: ___check_obj_id(act, 1402), type=<class 'function'>  # act(x)\nHint: no"
        self.assertEqual(messages.guard_reason(text), "0/0: ___check_obj_id(act)")


class KernelTest(DriverTest):
    def test_a_layer_is_not_fused_with_what_reads_it(self):
        program = """
            layer = torch.nn.Linear(8, 8)
            @torch.compile
            def f(x):
                return torch.softmax(torch.nn.functional.gelu(layer(x)) * 0.5, -1)
        """
        runs = [self.run_program(DRIVER.compiled, program, "f(torch.ones(2, 3, 8))") for _ in "12"]
        self.assertEqual(runs[0].steps("forward", "library"), [["linear"]])
        self.assertEqual(runs[0].steps("forward", "kernel"), [["gelu", "mul", "softmax"]])
        self.assertIn({"softmax", "mul", "gelu"}, map(set, runs[0].steps("backward", "kernel")))
        self.assertEqual(runs[0].named("plan"), runs[1].named("plan"), "a warm cache hides nothing")

    def test_a_checkpointed_function_is_seen_into(self):
        program = """
            from torch.utils.checkpoint import checkpoint
            f = torch.compile(lambda x: checkpoint(lambda y: y.sin(), x, use_reentrant=False) * x)
        """
        run = self.run_program(DRIVER.compiled, program, "f(torch.ones(2, requires_grad=True))")
        self.assertEqual(run.steps("forward", "kernel"), [["sin", "mul"]])

    def test_the_pass_that_is_added_to_a_script_sends_no_plan(self):
        program = """
            x = torch.ones(2, requires_grad=True)
            torch.compile(lambda x: x.sin() * x)(x)
        """
        run = self.run_program(DRIVER.compiled, program)
        self.assertIn("top.grad.x", run.results)
        self.assertEqual(run.fields("plan", "direction"), ["forward"])

    def test_a_float_that_becomes_symbolic_keeps_its_product(self):
        program = "f = torch.compile(lambda x, rate: x.sin() * rate)"
        run = self.run_program(
            DRIVER.compiled, program, *(f"f(torch.ones(4), {r}.5)" for r in "12")
        )
        self.assertEqual(run.steps("forward", "kernel"), [["sin", "mul"]] * 2)

    def test_dropout_is_seen_fused_and_gives_eager_values(self):
        program = "f = torch.compile(lambda x: torch.nn.functional.dropout(x.sin(), 0.5) + 1)"
        inputs = {"x": torch.ones(64, requires_grad=True)}
        compiled = self.run_program(DRIVER.compiled, program, "f(x)", inputs=inputs)
        eager = self.run_program(DRIVER.eager, program, "f(x)", inputs=inputs)
        self.assertIn({"sin", "dropout", "add"}, map(set, compiled.steps("forward", "kernel")))
        self.assertEqual(compiled.fields("done", "own_generator"), [True])

        compiled = self.run_program(
            DRIVER.compiled, program, "f(x)", inputs=inputs, values_only=True
        )
        torch.testing.assert_close(compiled.results, eager.results)

    def test_fusion_counts_its_work(self):
        program = "f = torch.compile(lambda x: [x.sin(), x.cos(), x.exp()])"
        run = self.run_program(DRIVER.compiled, program, "f(torch.ones(64))")
        (fuse,) = (phase for phase in run.named("phase") if phase["name"] == "fuse")
        self.assertEqual((fuse["counts"]["nodes_before"], fuse["counts"]["nodes_after"]), (3, 1))
        self.assertGreaterEqual(fuse["work"], 3 + 3)

    def test_a_program_cannot_turn_the_graph_cache_back_on(self):
        program = "f = torch.compile(lambda x: x.sin(), options={'fx_graph_cache': True})"
        run = self.run_program(DRIVER.compiled, program, "f(torch.ones(4))", fails=True)
        self.assertIn("fx_graph_cache", run.fields("error", "message")[0])
