"""`fusecheck --backend fusec`, through the built program."""

import json

from support import SuiteTest

PROGRAM = """
    import torch
    import torch.nn.functional as F

    N = 2
    layer = torch.nn.Linear(8, 8)

    @torch.compile
    def f(x):
        y = F.dropout(F.gelu(layer(x)), 0.5)
        for i in range(N):
            y = y * (i + 2)
        return torch.lgamma(y.exp()) * (x > 0)
"""
CASE = "source: ../model.py\ninputs: {x: {shape: [4, 8]}}\ncalls: [f(x)]\n"


class FusecBackendTest(SuiteTest):
    def setUp(self):
        super().setUp()
        self.write("model.py", PROGRAM)

    def test_plans_groups_logs_and_phases_are_judged(self):
        expectations = {
            "right": """{fused: [[gelu, dropout, mul, exp]], fused_backward: [[gelu, exp]],
                autodiff: {fusible: [gelu], nonfusible: [linear, lgamma], absent: [gt], groups: 1},
                log: {contains: ['external call: lgamma']}}""",
            "unfused": "{fused: [[exp, lgamma]]}",
            "undifferentiated": "{autodiff: {fusible: [gt]}}",
        }
        for name, expect in expectations.items():
            self.write(f"cases/{name}.yaml", f"{CASE}logs: fusion,recompiles\nexpect: {expect}")
        self.write("cases/growth.yaml", CASE + "scaling: {sizes: [8, 16, 32], phase: fuse}")
        report = self.fusecheck("update", "--backend", "fusec", "-j1", status=1)
        self.assertRegex(report, r"1 updated, 1 unchanged, 2 refused")
        self.assertRegex(report, r"found lgamma at model.py:12.* in a library call")
        self.assertRegex(report, r"found gt .*: not differentiated")
        golden = (self.folder / "golden/torch+fusec/right.log").read_text()
        self.assertIn("external (aten.lgamma.default): lgamma", golden)

    def test_a_benchmark_counts_its_products(self):
        self.write("cases/timed.yaml", CASE + "golden: false\nbench: {}")
        options = "--backend=fusec", "--rounds=1", "--seconds=0.01", "--json=results.json"
        self.assertRegex(self.fusecheck("bench", *options), r"fusec .* GFLOP/s +of peak")
        case = json.loads((self.folder / "results.json").read_text())["cases"][0]
        self.assertEqual(case["details"]["timings"][0]["flops"], 2 * (2 * 4 * 8 * 8))
