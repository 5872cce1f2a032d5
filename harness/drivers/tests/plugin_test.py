"""The pytest plugin of the installed wheel, as a user meets it."""

import importlib.util
import subprocess
import sys
import unittest

from support import FolderTest

CASE = """
    program: "import torch; f = torch.compile(lambda x: x.sin() * N); N = 2"
    inputs: {x: {shape: [8]}}
    calls: [f(x)]
    golden: false
"""


@unittest.skipUnless(importlib.util.find_spec("xdist"), "it needs pytest and xdist")
class PluginTest(FolderTest):
    def pytest(self, *arguments):
        command = [sys.executable, "-m", "pytest", "-q", "-rA", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout

    def write_case(self, name, *lines):
        self.write(f"checks/cases/{name}.yaml", CASE + "".join(f"    {line}\n" for line in lines))

    def test_each_case_is_a_test(self):
        self.write("other/cases/alien.yaml", "steps: [1]\n")
        self.write_case("deep/sizes", "matrix: {N: [1, 2]}")
        self.write_case("wrong", "expect: {graphs: 2}")
        self.write_case("known", "expect: {graphs: 2}", "xfail: it is known")
        self.write_case("idle", "skip: not today")
        self.write_case("typo", "expcet: {}")
        summary = "2 failed, 2 passed, 1 skipped, 1 xfailed"
        output = self.pytest("--junitxml=results.xml")
        self.assertIn(summary, output)
        self.assertIn("checks/cases/wrong.yaml:5: graphs: expected 2, found 1", output)
        self.assertIn('name="deep/sizes[N=2]"', (self.folder / "results.xml").read_text())
        self.assertIn("\n2 failed", self.pytest("--lf"))
        self.assertIn("\n2 passed", self.pytest("-k", "sizes"))
        self.assertIn("\n1 failed, 2 passed", self.pytest("-x"))
        self.assertIn(summary, self.pytest("-n2"))

    def test_goldens_are_written_on_request(self):
        self.write("checks/cases/one.yaml", CASE.replace("false", "true"))
        self.assertIn("pytest --fusecheck-update", self.pytest())
        self.assertIn("1 passed", self.pytest("--fusecheck-update"))
        self.assertIn("1 passed", self.pytest())

    def test_the_fixture_judges_a_live_model_and_leaves_it_alone(self):
        self.write(
            "test_models.py",
            """
            import os, pytest, torch
            from torch._dynamo.backends.common import aot_autograd

            QUIET = True
            WEIGHT = torch.randn(8, requires_grad=True)
            plain = {"backend": "aot_eager", "golden": False}

            def head(x):
                if not QUIET:
                    print(end="")
                return (x * WEIGHT).sin()

            def doubled(graph, _):
                return lambda *inputs: [g if g is None else g * 2 for g in graph(*inputs)]

            doubling = aot_autograd(fw_compiler=lambda graph, _: graph, bw_compiler=doubled)

            def test_state(fusecheck):
                (torch.randn(600, 600, requires_grad=True).exp()).sum().backward()
                model = torch.nn.Sequential(torch.nn.Linear(600, 600), torch.nn.BatchNorm1d(600))
                fusecheck.check(model, (torch.randn(600, 600),), **plain)
                assert model[1].num_batches_tracked == 0 and model[0].weight.grad is None

            def test_patched_global(fusecheck, monkeypatch):
                monkeypatch.setitem(globals(), "QUIET", False)
                with pytest.raises(pytest.fail.Exception, match="head, .*test_models.py:10"):
                    fusecheck.check(head, (torch.randn(8),), expect={"graph_breaks": 0}, **plain)

            def test_gradient_of_a_global(fusecheck):
                wrong = {"backend": "test_models:doubling", "golden": False}
                with torch.no_grad():
                    fusecheck.check(head, (torch.randn(8),), **wrong)
                with pytest.raises(pytest.fail.Exception, match="gradient of test_models.WEIGHT"):
                    fusecheck.check(head, (torch.randn(8),), **wrong)

            def test_crash(fusecheck):
                with pytest.raises(pytest.fail.Exception, match="killed by signal 9"):
                    fusecheck.check(lambda: os.kill(os.getpid(), 9), **plain)

            def test_golden(fusecheck):
                x = torch.randn(8)
                fusecheck.check(lambda: x.sin() * 2, expect={"fused": [["sin", "mul"]]})
            """,
        )
        output = self.pytest("--fusecheck-update")
        self.assertIn("5 passed", output, output)
        golden = self.folder / "fusecheck_golden/torch/test_models/test_golden.log"
        golden.write_text(golden.read_text().replace("kernel: sin, mul", "kernel: sin"))
        output = self.pytest("-k", "test_golden")
        self.assertIn("+    kernel: sin, mul", output)
        self.assertIn("1 failed", output)
