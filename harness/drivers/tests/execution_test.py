"""Running a request, whatever the compiler: results, errors, and a clean state afterwards."""

import os
import sys

import torch
import torch._dynamo
import torch._inductor.config

from fusecheck_drivers.core import places
from fusecheck_drivers.core.backward import cotangent
from fusecheck_drivers.core.request import Bench
from fusecheck_drivers.inductor.driver import Driver
from support import DriverTest

EAGER = Driver().eager


class ExecutionTest(DriverTest):
    def test_outputs_gradients_and_mutated_inputs(self):
        x = torch.tensor([1.0, 2.0], requires_grad=True)
        inputs = {"x": x, "unused": x, "count": torch.zeros(1)}
        run = self.run_program(
            EAGER, "", "(3, x * x, count.add_(1))", "count.add_(1)", inputs=inputs
        )
        self.assertEqual(run.fields("result", "structure"), ["(N, T, T)", "T"])
        self.assertEqual(run.results["call0.out0"].dtype, torch.int64)
        self.assertTrue(torch.equal(run.results["call0.grad.x"], 2 * x * cotangent(x, 0, 0, 1)))
        self.assertNotIn("call0.grad.unused", run.results)
        self.assertEqual([run.results[f"call{i}.input.count"].item() for i in (0, 1)], [1, 2])

    def test_parameters_and_buffers_are_inputs(self):
        program = "norm = torch.compile(torch.nn.BatchNorm1d(2))"
        run = self.run_program(EAGER, program, "norm(torch.ones(3, 2))")
        self.assertIn("call0.grad.norm.weight", run.results)
        torch.testing.assert_close(run.results["call0.input.norm.running_mean"], torch.ones(2) / 10)

    def test_params_replace_the_first_assignment(self):
        run = self.run_program(EAGER, "N = 1\nN = N * 2", "N", params={"N": "-4"})
        self.assertEqual(run.results["call0.out0"].item(), -8)

    def test_only_a_script_is_main(self):
        program = "assert __name__ != '__main__'"
        self.run_program(EAGER, program, "1")
        self.run_program(EAGER, program, fails=True)

    def test_errors_have_their_place(self):
        self.write("helper.py", "\ndef fail():\n    return 1 / 0\n")
        rows = [
            ("x = (", "1", {}, ("SyntaxError", None, 2, None)),
            (
                "def f():\n    torch.ones(2) @ torch.ones(3)",
                "f()",
                {},
                ("RuntimeError", None, 3, None),
            ),
            ("import helper", "helper.fail()", {}, ("ZeroDivisionError", "helper.py", 2, None)),
            ("", "missing", {}, ("NameError", None, None, 0)),
            ("", "f(", {}, ("SyntaxError", None, None, 0)),
            ("raise SystemExit(3)", "1", {}, ("SystemExit", None, 2, None)),
            ("N = 1", "1", {"M": "1"}, ("SettingError", None, None, None)),
            ("N = 1", "1", {"N": "f()"}, ("SettingError", None, None, None)),
        ]
        for program, call, params, expected in rows:
            with self.subTest(program=program, call=call):
                run = self.run_program(EAGER, program, call, "2", params=params, fails=True)
                self.assertEqual(run.fields("error", "kind", "file", "line", "call"), [expected])
                self.assertEqual(run.named("result"), [])

    def test_an_unknown_backend_is_refused_with_the_known_ones(self):
        run = self.run_program(EAGER, "torch.compile(print)", backend="aot_eagre", fails=True)
        ((kind, message),) = run.fields("error", "kind", "message")
        self.assertEqual(kind, "SettingError")
        self.assertRegex(message, "(?s)there is no backend 'aot_eagre'.*aot_eager")

    def test_a_failed_added_pass_ends_only_a_run_that_expects_an_error_or_is_timed(self):
        inputs = {"x": torch.ones(2, requires_grad=True)}
        run = self.run_program(EAGER, "", "x // 2", inputs=inputs)
        self.assertEqual(run.fields("partial_pass", "kind"), ["RuntimeError"])
        for settings in ({"expects_error": True}, {"bench": Bench(0.001)}):
            self.run_program(EAGER, "", "x // 2", inputs=inputs, fails=True, **settings)

    def test_random_numbers_are_reported_and_follow_the_seed(self):
        runs = [self.run_program(EAGER, "", "torch.rand(())", seed=seed) for seed in (1, 1, 2)]
        first, again, other = (run.results["call0.out0"].item() for run in runs)
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertEqual(runs[0].fields("done", "random"), [True])
        seeded = self.run_program(EAGER, "torch.manual_seed(5)", "1")
        self.assertEqual(seeded.fields("done", "random"), [False])

    def test_timing_leaves_the_results_alone(self):
        inputs = {"x": torch.zeros(1)}
        run = self.run_program(EAGER, "", "x.add_(1)", "x + 0", inputs=inputs, bench=Bench(0.001))
        self.assertEqual(run.fields("timing", "index"), [0, 1])
        self.assertEqual(run.results["call1.out0"].item(), 1)

    def test_imports_are_fresh(self):
        self.write("package/state.py", "calls = []")
        for _ in range(2):
            self.run_program(
                EAGER, "from package.state import calls\nassert not calls\ncalls += [1]"
            )

    def test_settings_are_restored(self):
        def settings():
            return (
                torch.ones(1).dtype,
                torch.ones(1).device,
                torch.is_grad_enabled(),
                torch.get_num_threads(),
                torch._dynamo.config.recompile_limit,
                torch._inductor.config.cpp.min_chunk_size,
                os.environ.get("SET_BY_A_CASE"),
                os.getcwd(),
            )

        before = settings()
        program = """
            import os
            torch.set_default_dtype(torch.float64)
            torch.set_default_device("meta")
            torch.set_grad_enabled(False)
            torch.set_num_threads(7)
            torch._dynamo.config.recompile_limit = 1
            torch._inductor.config.cpp.min_chunk_size = 1
            os.environ["SET_BY_A_CASE"] = "1"
            os.chdir("/")
        """
        self.run_program(EAGER, program)
        self.assertEqual(settings(), before)

    def test_an_eager_run_that_reaches_a_compiler_is_an_error(self):
        program = """
            from torch._dynamo import eval_frame
            context = torch._dynamo.optimize("eager")
            f = eval_frame._TorchDynamoContext.__call__(context, lambda x: x + 1)
        """
        run = self.run_program(EAGER, program, "f(torch.ones(2))", fails=True)
        self.assertIn("compared with itself", run.fields("error", "message")[0])

    def test_the_exact_run_draws_eagers_numbers_and_rounds_nothing(self):
        program = """
            layer = torch.nn.Linear(8, 8).bfloat16()
            def f():
                with torch.autocast("cpu"):
                    x = torch.nn.functional.dropout(torch.randn(8)).bfloat16()
                    return layer.weight + 0, x, torch.tensor(1.0).half() / 3
        """
        eager, exact = (self.run_program(EAGER, program, "f()", exact=way) for way in (False, True))
        self.assertTrue(torch.equal(exact.results["call0.out0"], eager.results["call0.out0"]))
        self.assertTrue(
            torch.equal(exact.results["call0.out1"].bfloat16(), eager.results["call0.out1"])
        )
        self.assertEqual(exact.results["call0.out2"].item(), 1 / 3)
        self.assertEqual(exact.fields("done", "precision"), ["bfloat16"])

    def test_only_a_change_that_cannot_be_undone_spends_the_process(self):
        rows = {
            "torch._dynamo.config.reorderable_logging_functions.add(print)": False,
            "torch.backends.mkldnn.matmul.fp32_precision = 'bf16'": False,
            "layer = torch.nn.ReLU()\nlayer.inplace = True": False,
            "if False:\n    torch.nn.Linear.forward = None": True,
            "def f():\n    import torch.nn.functional as F\n    F.mish = None": True,
            "if False:\n    torch.library.define('a::b', '() -> ()')": True,
        }
        for program, is_spent in rows.items():
            with self.subTest(program):
                run = self.run_program(EAGER, program)
                self.assertEqual(run.fields("done", "spent"), [is_spent])
        self.assertNotIn(print, torch._dynamo.config.reorderable_logging_functions)
        self.assertEqual(torch.backends.mkldnn.matmul.fp32_precision, "none")


LIBRARY = """
    import bystander
    SCALE = 1
    latest = len
    def double(x): return 2 * x
    TABLE = {"double": double}
    class Base:
        def run(self): pass
    class Layer(Base):
        def __init__(self):
            run = Layer.run
            Layer.step = lambda self: run(self)
    def remember(function):
        global latest
        latest = function
    def speed_up():
        bystander.first = double
    bystander.second = double
"""


class LibraryTest(DriverTest):
    """Each program imports an installed package for the first time."""

    def setUp(self):
        super().setUp()
        self.write("site-packages/bystander.py", "def first(): pass\ndef second(): pass")
        sys.path.append(str(self.folder / "site-packages"))
        self.addCleanup(sys.path.pop)
        self.addCleanup(sys.modules.pop, "bystander")
        places._library_folders.cache_clear()
        self.addCleanup(places._library_folders.cache_clear)

    def test_a_model_in_a_package_is_state_and_spends_the_process(self):
        self.addCleanup(sys.modules.pop, "zoo")
        self.write("site-packages/zoo.py", "import bystander, torch\nnet = torch.nn.Linear(1, 1)")
        run = self.run_program(EAGER, "import zoo", "zoo.net(torch.ones(1))")
        self.assertIn("call0.grad.zoo.net.weight", run.results)
        self.assertEqual(run.fields("done", "spent"), [True])

    def test_a_patch_spends_the_process_however_it_is_made(self):
        rows = {
            "it.Layer.run = lambda self: 1": True,
            "for each in [it.Layer]: each.run = it.double": True,
            "for name in dir(it.Base)[-1:]: setattr(it.Base, name, lambda self: 1)": True,
            "it.SCALE = 2": True,
            "vars(it)['SCALE'] = 2": True,
            "del it.double": True,
            "it.TABLE.update(double=it.Base)": True,
            "it.TABLE.setdefault('mine', lambda x: x)": True,
            "it.speed_up()": True,
            "pass": False,
            "it.Layer().step = 3": False,
            "it.remember(lambda: 1)": False,
            "old, it.double = it.double, None; it.double = old": False,
        }
        for index, (statement, is_spent) in enumerate(rows.items()):
            with self.subTest(statement):
                self.write(f"site-packages/library{index}.py", LIBRARY)
                self.addCleanup(sys.modules.pop, f"library{index}")
                program = f"import library{index}\ndef f(it):\n    {statement}\nf(library{index})"
                run = self.run_program(EAGER, program)
                self.assertEqual(run.fields("done", "spent"), [is_spent])
