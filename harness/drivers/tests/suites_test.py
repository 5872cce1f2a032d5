"""The drivers under the built fusecheck, as a user meets them. docs/tutorial.md shows the same."""

import importlib.util
import json
import os
import sys
import unittest

from support import SuiteTest, findings_of, on_the_oldest

BLOCK = "tinyformer/block.py"


@on_the_oldest
class TransformerTest(SuiteTest):
    def setUp(self):
        super().setUp()
        self.copy_example("transformer")

    def test_it_passes_and_each_planted_fault_is_caught_on_its_line(self):
        # The committed golden is one version's, and this may be another.
        self.fusecheck("update")
        rows = [
            (
                "a print",
                (BLOCK, "        hidden = ", "        print(x.shape)\n        hidden = "),
                ("print(x.shape)", "graph break"),
            ),
            (
                "a changing shape",
                ("model.py", "length=16", "length=x.shape[1]"),
                ("x = x + self.attention(", "expected 9, actual 13"),
            ),
            (
                "a lost fusion",
                (BLOCK, "query @ key.transpose(1, 2) * self.scale", "query * self.scale @ key.mT"),
                ("query * self.scale", "softmax"),
            ),
        ]
        case = (self.folder / "cases/block.yaml").read_text()
        for index, (_, (file, old, new), _) in enumerate(rows):
            self.copy_example("transformer", into=f"copy{index}")
            self.edit(f"copy{index}/{file}", old, new)
            copied = case.replace("../", f"../copy{index}/")
            self.write(f"cases/fault{index}.yaml", f"{copied}golden: false\n")
        outcomes = self.outcomes("-j1", status=1)
        self.assertEqual(outcomes["block"]["verdict"], "pass")
        for index, (why, _, (culprit, diagnosis)) in enumerate(rows):
            with self.subTest(why):
                line = self.line_of(f"copy{index}/{BLOCK}", culprit) - (why == "a changing shape")
                found = findings_of(outcomes[f"fault{index}"])
                self.assertIn(f"{BLOCK}:{line}", found)
                self.assertIn(diagnosis, found)


@unittest.skipUnless(importlib.util.find_spec("transformers"), "it needs transformers")
class LanguageModelTest(SuiteTest):
    def test_a_small_one_passes_and_a_wrong_backward_pass_fails(self):
        self.copy_example("language_model")
        self.edit("model.py", '"distilbert/distilgpt2"', "None")
        self.assertIn("2 updated", self.fusecheck("update", "-j1"))
        self.write(
            "faulty.py",
            """
            from torch._dynamo.backends.common import aot_autograd

            def backward(graph, examples):
                def run(*arguments):
                    *others, last = [*graph(*arguments)]
                    return [*(each if each is None else each * 1.01 for each in others), last]
                return run

            backend = aot_autograd(fw_compiler=lambda graph, _: graph, bw_compiler=backward)
            """,
        )
        self.edit("cases/train.yaml", "  fused: [[add, pow, tanh]]", "")
        found = self.fusecheck("update", "train", "--backend", "faulty:backend", status=1)
        self.assertRegex(found, r"the gradient of model.transformer.* in backward pass 1")


class ExampleDriverTest(SuiteTest):
    def test_it_passes_and_can_fail(self):
        self.copy_example("driver")
        self.edit("fusecheck.yaml", "python3", json.dumps(sys.executable))
        self.assertIn("1 passed, 0 failed", self.fusecheck("run"))
        self.edit("cases/lengths.yaml", "recompiles: 1", "recompiles: 0")
        self.assertIn("length 9 is not 4", self.fusecheck("run", status=1))


@unittest.skipIf(os.environ.get("TORCH_AGE") != "newest", "the faults are those of one version")
class InductorFaultsTest(SuiteTest):
    def test_one_of_any_processor_is_still_there(self):
        self.copy_example("inductor_faults")
        self.assertIn("XFAIL   times_one", self.fusecheck("run", "times_one_is_the_input"))


class SmallSuiteTest(SuiteTest):
    def case(self, name, body, rest):
        program = f"import torch\n@torch.compile\ndef f(x):\n    {body}\n"
        inputs = "{x: {shape: [4, 8], grad: true}}"
        self.write(
            f"cases/{name}.yaml",
            f"program: {json.dumps(program)}\ninputs: {inputs}\ncalls: [f(x)]\n"
            f"golden: false\n{rest}\n",
        )

    def verdicts(self, *arguments, status):
        outcomes = self.outcomes(*arguments, status=status)
        return {name: outcome["verdict"] for name, outcome in outcomes.items()}

    @on_the_oldest
    def test_torchscript_does_not_fuse_softmax(self):
        expect = "expect: {autodiff: {fusible: [mul, add, softmax]}}"
        self.case("softmax", "return torch.softmax(x * 0.5 + x, -1)", expect)
        found = self.fusecheck("run", "--driver", "torchscript", status=1)
        self.assertRegex(found, "softmax.*not fused")

    def test_a_missing_pytorch_is_one_clear_error(self):
        self.write("broken/torch.py", "raise ImportError('not installed')")
        for name in "ab":
            self.case(name, "return x + 1", "expect: {graphs: 1}")
        broken = str(self.folder / "broken")
        found = self.fusecheck("run", "--driver", "torch", status=2, PYTHONPATH=broken)
        self.assertRegex(found, "2 cases: .*cannot import PyTorch.*set FUSECHECK_PYTHON")

    @on_the_oldest
    def test_the_users_package_is_found_however_it_is_laid_out(self):
        self.write("pyproject.toml", "")
        self.write("src/in_src/__init__.py", "")
        self.write("elsewhere/on_the_path.py", "")
        self.write("other/in_the_case.py", "")
        rest = "golden: false\nexpect: {graphs: 0}\n"
        self.write("suite/cases/a.yaml", f"program: import in_src, on_the_path\n{rest}")
        path = json.dumps(str(self.folder / "other"))
        self.write(
            "suite/cases/b.yaml",
            f"program: import in_the_case\nenv: {{PYTHONPATH: {path}}}\n{rest}",
        )
        found = self.fusecheck("-C", "suite", "run", "--backend", "eager", PYTHONPATH="elsewhere")
        self.assertIn("2 passed", found)

    def test_any_backend_can_be_judged(self):
        self.write("mine.py", "def negating(graph, _):\n    return lambda x: [-graph(x)[0]]")
        self.case("a", "return x + 1", "expect: {graphs: 1}")
        self.case("b", "return x + 1", "expect: {kernels: {forward: 0}}")
        self.assertEqual(
            self.verdicts("--backend", "mine:negating", "-j1", status=2),
            {"a": "fail", "b": "error"},
        )

    def test_a_golden_depends_on_neither_earlier_cases_nor_lines(self):
        self.write(
            "model.py",
            """
            import torch
            torch._dynamo.config.compiled_autograd = True

            @torch.compile
            def f(x):
                (x.sin() * x).sum().backward()
            """,
        )
        for name in "ab":
            inputs = "inputs: {x: {shape: [4], grad: true}}"
            self.write(f"cases/{name}.yaml", f"source: ../model.py\n{inputs}\ncalls: [f(x)]")
        self.fusecheck("update", "--backend", "aot_eager", "-j1")
        self.edit("model.py", "import torch", "# A comment.\n\nimport torch")
        self.fusecheck("run", "b", "--backend", "aot_eager")

    def test_the_oracle_checks_fusec_and_skips_random_numbers(self):
        self.case("plain", "return (x.tanh() * x).sum(1), x.max(0)", "expect: {graphs: 1}")
        self.case("random", "return x + torch.rand(8)", "expect: {graphs: 1}")
        found = self.verdicts("--oracle", "torch", status=0)
        self.assertEqual(found, {"plain": "pass", "random": "skip"})

    @on_the_oldest
    def test_inductors_fusion_scales_and_its_kernels_are_timed(self):
        self.write(
            "fan.py",
            "N = 1\nimport torch\nf = torch.compile(lambda x: [x * i for i in range(2, N + 2)])",
        )
        common = "source: ../fan.py\ninputs: {x: {shape: [64]}}\ncalls: [f(x)]\ngolden: false\n"
        scaling = "scaling: {param: N, sizes: [2, 4, 8, 16], phase: fuse, max_exponent: %s}"
        self.write("cases/linear.yaml", common + scaling % 1.3)
        self.write("cases/quadratic.yaml", common + scaling % 2.5)
        found = self.verdicts("--driver", "torch", "-j", "1", status=1)
        self.assertEqual(found, {"linear": "fail", "quadratic": "pass"})
        self.write("cases/timed.yaml", common + "bench: {max_slowdown: 5%}")
        self.assertRegex(self.fusecheck("bench", "--driver", "torch"), r"timed.*\d ?[nuµm]s")
