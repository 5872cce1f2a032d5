"""`fusecheck fuzz` on PyTorch, through the built program."""

import subprocess
import sys

from support import SuiteTest, on_the_oldest

BACKENDS = """
    import torch
    from functorch.compile import make_boxed_func
    from torch._dynamo.backends.common import aot_autograd

    aten = torch.ops.aten

    def backend_with(change):
        class Runner(torch.fx.Interpreter):
            def call_function(self, target, args, kwargs):
                return change(getattr(target, "overloadpacket", None), target(*args, **kwargs))

        compiler = lambda graph, _: make_boxed_func(lambda *args: Runner(graph).run(*args))
        return aot_autograd(fw_compiler=compiler)

    def one_place_up(operator, result):
        if operator not in (aten.log1p, aten.tanh, aten.sigmoid, aten.sin, aten.cos, aten.exp):
            return result
        moved = result.nextafter(result * 2) if result.dtype == torch.float32 else result
        return result.copy_(moved)

    halves = backend_with(lambda op, result: result.mul_(0.5) if op is aten.log1p else result)
    rounds_otherwise = backend_with(one_place_up)
"""


@on_the_oldest
class FindingTest(SuiteTest):
    def fuzz(self, backend, programs, status):
        self.write("planted.py", BACKENDS)
        options = f"--backend=planted:{backend}", f"--programs={programs}", "--out=found", "-j1"
        return self.fusecheck("fuzz", *options, status=status)

    def run_script(self, text):
        self.write("script.py", text)
        script = [sys.executable, "script.py"]
        return subprocess.run(script, cwd=self.folder, capture_output=True, text=True)

    def test_a_finding_names_its_stage_and_fails_with_pytorch_alone(self):
        self.assertIn("first in the backend", self.fuzz("halves", 16, status=1))
        script = next((self.folder / "found/scripts").glob("wrong-log1p-*.py")).read_text()
        self.assertIn("not close", self.run_script(script).stderr)
        mended = self.run_script(script.replace("halves", "rounds_otherwise"))
        self.assertEqual(mended.returncode, 0, mended.stderr)


class FusecTest(SuiteTest):
    def test_a_slice_finds_nothing(self):
        options = "--backend=fusec", "--programs=32", "--seed=1", "--out=found", "-j1"
        self.assertRegex(self.fusecheck("fuzz", *options), r"3\d programs, 0 findings")
