"""What a model repository needs of the `torch` driver: its own imports, warm samples, profiles."""

import importlib.machinery
import json
import os
import subprocess
import sys
import unittest
import venv
from importlib.util import spec_from_file_location
from unittest import mock

import torch

from fusecheck_drivers.core.execution import execute
from fusecheck_drivers.core.request import Bench, Request, Tree
from fusecheck_drivers.core.tree import _installed_copies
from fusecheck_drivers.inductor.driver import Driver
from support import DriverTest, Run, SuiteTest

EAGER = Driver().eager


class TreeTest(DriverTest):
    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        for side in "work", "base":
            self.write(f"{side}/deep/down/tiny/__init__.py", f"SIDE = {side!r}")
        self.home = str(self.folder / "work/deep/down")
        self.tree = Tree(str(self.folder / "base"), str(self.folder / "work"))

    def error_of(self, program):
        return self.run_program(EAGER, program, tree=self.tree, fails=True).fields(
            "error", "message"
        )[0]

    def test_the_search_path_leads_to_the_checkout(self):
        with mock.patch.object(sys, "path", [self.home, *sys.path]):
            self.assertEqual(self.error_of("import tiny; raise Exception(tiny.SIDE)"), "base")

    def test_so_does_the_finder_of_an_editable_install(self):
        class Editable:
            def find_spec(_, name, path, target):
                if name == "alias":
                    return spec_from_file_location(name, f"{self.home}/tiny/__init__.py")
                found = importlib.machinery.PathFinder.find_spec(name, [self.home])
                return found if name in ("tiny", "late") else None

        self.write("work/deep/down/late.py", "")
        with mock.patch.object(sys, "meta_path", [*sys.meta_path, Editable()]):
            self.assertEqual(self.error_of("import tiny; raise Exception(tiny.SIDE)"), "base")
            self.assertEqual(self.error_of("import alias; raise Exception(alias.SIDE)"), "base")
            self.assertIn("this checkout has no module", self.error_of("import late"))

    def test_code_that_came_from_the_working_tree_all_the_same_is_an_error(self):
        program = f"""
            import importlib.util, sys
            spec = importlib.util.spec_from_file_location("tiny", "{self.home}/tiny/__init__.py")
            sys.modules["tiny"] = importlib.util.module_from_spec(spec)
        """
        self.assertIn("came from the working tree", self.error_of(program))

    def test_so_is_a_copy_that_pip_made_of_it(self):
        origin = {"url": (self.folder / "work/deep").as_uri(), "dir_info": {}}
        self.write("env/tiny.py", "")
        self.write("env/tiny-1.dist-info/METADATA", "Name: tiny\nVersion: 1\n")
        self.write("env/tiny-1.dist-info/RECORD", "tiny.py,,\n")
        self.write("env/tiny-1.dist-info/direct_url.json", json.dumps(origin))
        _installed_copies.cache_clear()
        with mock.patch.object(sys, "path", [str(self.folder / "env"), *sys.path]):
            self.assertIn("uninstall tiny", self.error_of("import tiny"))


class BenchmarkTest(DriverTest):
    def test_each_repeat_finds_what_the_checked_call_found(self):
        program = """
            weights = torch.ones(4)
            def step(x, wanted):
                assert x.shape == (2, 3) and x[0, 0] == wanted and weights[0] == wanted
                weights.mul_(2), x.mul_(2)
            def turn(x):
                assert x.shape == (2, 3) and x[0, 0] == 4
                x.t_()
        """
        calls = "step(x, 1)", "step(x, 2)", "turn(x)"
        inputs = {"x": torch.ones(2, 3)}
        run = self.run_program(EAGER, program, *calls, inputs=inputs, bench=Bench(0.005))
        self.assertEqual(run.fields("timing", "index"), [0, 1, 2])

    def test_a_held_program_runs_once_and_shows_its_peak_and_its_kernels(self):
        program = "import torch\nx = torch.ones(1000)\nprint(end='')"
        request = Request(
            program, calls=("x.repeat(50).sin().sum()",), bench=Bench(0.001, hold=True)
        )
        sample = {"request": "sample", "bench": {"seconds": 0.001, "profile": True}}
        run = Run()
        execute(request, EAGER, run, [sample, sample, {"request": "release"}])
        self.assertEqual([len(run.named(kind)) for kind in ("call", "timing", "done")], [1, 3, 4])
        self.assertEqual(run.fields("done", "peak_bytes")[0], 4000 + 2 * 200_000)
        names = {"library: repeat", "library: sin", "library: sum"}
        self.assertEqual(set(run.fields("kernel_time", "name")), names)


class GateTest(SuiteTest):
    def git(self, *words):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        subprocess.run(["git", *identity, *words], cwd=self.folder, check=True)

    def test_a_command_imports_its_own_side_under_an_editable_install(self):
        venv.create(self.folder / ".venv")
        self.write(".gitignore", ".venv\n")
        packages = next((self.folder / ".venv").glob("lib/*/site-packages"))
        (packages / "tiny.pth").write_text(f"{self.folder}/lib\n")
        self.write("lib/tiny.py", "import time\ntime.sleep(0)\n")
        self.write("src/__init__.py", "")
        self.write("src/json.py", "raise SystemExit('this is not the standard library')")
        command = [f"{self.folder}/.venv/bin/python", "-c", "import json, tiny"]
        self.write("cases/speed.yaml", json.dumps({"command": command, "bench": {}}))
        self.git("init", "-q")
        self.git("add", ".")
        self.git("commit", "-qm", "First")
        self.edit("lib/tiny.py", "sleep(0)", "sleep(0.3)")
        output = self.fusecheck("gate", "--base", "HEAD", status=1)
        self.assertIn("slower than the base", output)

    @unittest.skipIf(os.environ.get("TORCH_AGE") == "newest", "it runs on the oldest")
    def test_it_names_the_break_and_the_kernel_of_an_uncommitted_slowdown(self):
        self.write("src/tiny.py", "def f(x):\n    y = x * 2\n    return y + 1\n")
        self.write("checks/fusecheck.yaml", "driver: torch\n")
        self.write(
            "checks/cases/speed.yaml",
            """
            program: "import torch, tiny; f = torch.compile(tiny.f)"
            inputs: {x: {shape: [512, 512]}}
            calls: [f(x)]
            golden: false
            bench: {max_compile_slowdown: 10000%}
            """,
        )
        self.git("init", "-q")
        self.git("add", ".")
        self.git("commit", "-qm", "First")
        slower = "    print(end='')\n    return (y.abs() ** 1.7).lgamma().digamma() + 1"
        self.edit("src/tiny.py", "    return y + 1", slower)
        words = "-C", "checks", "gate", "--base", "HEAD"
        output = self.fusecheck(*words, status=1, PYTHONPATH=str(self.folder / "src"))
        self.assertRegex(output, r"new: graph break in f, \S*src/tiny.py:3")
        self.assertRegex(output, r"time in kernel: \w*lgamma\w*: none -> ")
        for cause in "more bytes moved", "more peak bytes", "lost fusion":
            self.assertIn(cause, output)
