"""The facts that the `torchscript` driver reports."""

import torch

from fusecheck_drivers.torchscript.driver import Driver
from support import DriverTest

DRIVER = Driver()
INPUTS = {"x": torch.linspace(-1, 1, 12).reshape(3, 4).requires_grad_()}


def differentiated(run):
    groups = (group for groups in run.fields("plan", "differentiable") for group in groups)
    return [[operation["name"] for operation in group] for group in groups]


class TorchScriptTest(DriverTest):
    def test_the_hooks_work(self):
        self.assertIsNone(DRIVER.proof.problem(DRIVER.compiled))

    def test_softmax_is_differentiated_but_not_fused(self):
        program = """
            @torch.compile
            def f(x, dim):
                return torch.softmax(x * 0.5 + x, dim)
        """
        run = self.run_program(DRIVER.compiled, program, "f(x, -1)", inputs=INPUTS, logs="fusion")
        self.assertEqual(differentiated(run), [["mul", "add", "softmax"]])
        self.assertEqual(run.steps("forward", "kernel"), [["mul", "add"]])
        self.assertEqual(run.steps("forward", "library"), [["softmax"]])
        self.assertIn("aten::mul", run.fields("log", "text")[0])

    def test_a_product_that_is_not_square_stays_a_library_call(self):
        program = "@torch.compile\ndef f(x):\n    return (x @ x.t()) * 0.5 + x[:, 0]"
        run = self.run_program(DRIVER.compiled, program, "f(x)", inputs=INPUTS)
        self.assertIn(["matmul"], run.steps("forward", "library"))

    def test_a_scripted_callee_is_inlined_and_groups_are_told_apart(self):
        program = """
            @getattr(torch.jit, "script", torch.compile)
            def g(x):
                return x.sin() + 1
            @torch.compile(dynamic=True)
            def f(x):
                return g(x).cumsum(1).tanh() * 2
        """
        run = self.run_program(DRIVER.compiled, program, "f(x)", inputs=INPUTS)
        self.assertEqual(differentiated(run), [["sin", "add"], ["tanh", "mul"]])
        steps = run.fields("plan", "steps")[0]
        self.assertEqual([step.get("group") for step in steps], [0, None, 1])

    def test_rehearsals_leave_no_trace(self):
        program = """
            class Model(torch.nn.Module):
                def __init__(self):
                    super().__init__()
                    self.norm = torch.nn.BatchNorm1d(4)
                def forward(self, x, count):
                    count.add_(1)
                    return self.norm(x).tanh() * torch.rand(4)
            model = torch.compile(Model())
        """
        inputs = {**INPUTS, "count": torch.zeros(1)}
        calls = ("model(x, count)", "model.eval()(x, count)")
        scripted = self.run_program(DRIVER.compiled, program, *calls, inputs=inputs)
        eager = self.run_program(DRIVER.eager, program, *calls, inputs=inputs)
        self.assertIn("call0.grad.model.norm.weight", scripted.results)
        torch.testing.assert_close(scripted.results, eager.results)

    def test_a_refusal_has_its_line(self):
        program = (
            "@torch.compile\ndef f(x):\n    try:\n        return x\n    finally:\n        pass"
        )
        run = self.run_program(DRIVER.compiled, program, "f(x)", inputs=INPUTS, fails=True)
        self.assertEqual(run.fields("error", "kind", "line"), [("SyntaxError", 4)])

    def test_a_dump_becomes_a_log(self):
        program = "@torch.compile\ndef f(x):\n    return x * x + 1"
        run = self.run_program(
            DRIVER.compiled, program, "f(x)", inputs=INPUTS, dump="tensorexpr_fuser"
        )
        self.assertIn("[DUMP tensorexpr_fuser.cpp", run.fields("log", "text")[0])
