"""Runs programs through a driver, in this process or through the built fusecheck."""

import json
import os
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from fusecheck_drivers.core import tensor_file
from fusecheck_drivers.core.channel import Recording
from fusecheck_drivers.core.execution import execute
from fusecheck_drivers.core.request import Input, Request

ROOT = Path(__file__).resolve().parents[3]

# For a slow test, if others cover what depends on the version. The newest has the language model.
on_the_oldest = unittest.skipIf(os.environ.get("TORCH_AGE") == "newest", "it runs on the oldest")
on_the_newest = unittest.skipIf(os.environ.get("TORCH_AGE") == "oldest", "it runs on the newest")


def read_results(path):
    tensors, metadata = tensor_file.read_images(path)
    return {result["name"]: tensors[result["data"]] for result in json.loads(metadata["results"])}


def findings_of(outcome):
    form = "{file}:{line}: {cause}\n{detail}"
    return "".join(form.format_map(finding) for finding in outcome.get("findings", ()))


class FolderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))


class Run(Recording):
    def fields(self, event, *names):
        """One value for each such event, or a tuple of them."""
        rows = [tuple(fields.get(name) for name in names) for fields in self.named(event)]
        return [row[0] for row in rows] if len(names) == 1 else rows

    def steps(self, direction, kind):
        return [
            [operation["name"] for operation in step["operations"]]
            for plan in self.named("plan")
            for step in plan["steps"]
            if plan["direction"] == direction and step["kind"] == kind
        ]


class DriverTest(FolderTest):
    def run_program(self, mode, program, *calls, inputs=None, fails=False, **settings):
        """`import torch` is the program's first line, so the text starts on line 2."""
        inputs = inputs or {}
        with open(self.folder / "inputs", "wb") as file:
            for name, tensor in inputs.items():
                tensor_file.append_tensor(file, name, tensor.detach().contiguous())
        request = Request(
            "import torch\n" + textwrap.dedent(program).lstrip("\n"),
            folder=str(self.folder),
            calls=calls,
            inputs=tuple(Input(name, grad=tensor.requires_grad) for name, tensor in inputs.items()),
            input_file=str(self.folder / "inputs"),
            result_file=str(self.folder / "results"),
            **settings,
        )
        run = Run()
        execute(request, mode, run)
        self.assertEqual(len(run.named("error")), int(fails), run.named("error"))
        self.assertEqual(run.events[-1]["event"], "done")
        run.results = read_results(request.result_file)
        return run


class SuiteTest(FolderTest):
    def copy_example(self, name, into="."):
        shutil.copytree(ROOT / "examples" / name, self.folder / into, dirs_exist_ok=True)

    def edit(self, name, old, new):
        path = self.folder / name
        self.assertEqual(path.read_text().count(old), 1)
        path.write_text(path.read_text().replace(old, new))

    def line_of(self, name, text):
        lines = (self.folder / name).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def fusecheck(self, *arguments, status=0, **variables):
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        finished = subprocess.run(
            [os.environ.get("FUSECHECK", ROOT / "build/bin/fusecheck"), *arguments],
            cwd=self.folder,
            env={**inherited, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if status is not None:
            self.assertEqual(finished.returncode, status, finished.stdout)
        return finished.stdout

    def outcomes(self, *arguments, **settings):
        """Runs the suite, and returns each case of its JSON report by name."""
        self.fusecheck("run", "--json=results.json", *arguments, **settings)
        cases = json.loads((self.folder / "results.json").read_text())["cases"]
        return {case["name"]: case for case in cases}
