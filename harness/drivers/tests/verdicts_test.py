"""Whole verdicts on real PyTorch: green when the compiler is right, and red when it is wrong.

Each row is one program. It runs with a sound compiler and with a planted fault, which `wrong()`
turns on in compiled code alone. All rows share a driver, so each also shows that none leaks.
"""

import json
import sys
import textwrap

from support import SuiteTest, findings_of, on_the_newest

PRELUDE = """\
import torch
from torch import nn
WRONG = 0

def wrong():
    return WRONG and torch.compiler.is_compiling()

def traced(function):
    return torch.compile(function, backend="eager")

@traced
def doubled(x):
    return x * (2 if wrong() else 1)

@traced
def gradient_times(x, factor):
    return x.detach() + (x - x.detach()) * (factor if wrong() else 1)

"""
X = {"x": {"shape": [4, 8]}}
TRAINED = {"x": {"shape": [4, 8], "grad": True}}


def row(program, calls="f(x)", says="has wrong values", inputs=X, **keys):
    calls = [calls] if isinstance(calls, str) else calls
    case = {"program": PRELUDE + textwrap.dedent(program), "golden": False, **keys}
    return {**case, "x-says": says, **({"calls": calls, "inputs": inputs} if calls else {})}


NUMBERS = {
    "tiny_values": row("f = lambda x: doubled(x * 1e-12)"),
    "small_probabilities_in_bfloat16": row(
        "f = traced(lambda x: x.softmax(-1) * (1.05 if wrong() else 1))",
        inputs={"x": {"shape": [4, 1000], "dtype": "bfloat16"}},
    ),
    "float32_beside_bfloat16": row(
        "f = traced(lambda x, y: (x.sin() * (1.001 if wrong() else 1), y * 3))",
        "f(x, y)",
        inputs={**X, "y": {"shape": [2], "dtype": "bfloat16"}},
    ),
    "float64": row(
        "f = traced(lambda x: x.exp().sum(0) * (1 + 1e-9 if wrong() else 1))",
        inputs={"x": {"shape": [4, 8], "dtype": "float64"}},
    ),
    "one_element_of_a_million": row(
        """
        @traced
        def f(x):
            y = x @ x
            if wrong():
                y[700, 3] += 0.05
            return y
        """,
        says="1 of 1048576 elements",
        inputs={"x": {"shape": [1024, 1024]}},
    ),
    "one_small_row_among_large_ones": row(
        """
        @traced
        def f(x):
            y = x.tanh() * torch.logspace(-4, 2, 64, dtype=x.dtype)[:, None]
            return torch.cat([y[:1] * 1.5, y[1:]]) if wrong() else y
        """,
        inputs={"x": {"shape": [64, 64], "dtype": "bfloat16"}},
    ),
    "beside_a_mask": row(
        """
        @traced
        def f(x):
            return (x * (1.01 if wrong() else 1)).masked_fill(x > 0.5, torch.finfo(x.dtype).min)
        """
    ),
    "a_mask_that_float64_does_not_absorb": row(
        """
        @traced
        def f(x):
            padding = (torch.arange(4) == 3)[:, None] * -1e9
            return (x + padding).softmax(-1) * (1.01 if wrong() else 1)
        """
    ),
    "a_program_that_refuses_float64": row(
        """
        def f(x):
            assert x.dtype == torch.bfloat16
            return doubled(traced(lambda x: x.sin() * x)(x))
        """,
        says="estimated by nudging",
        inputs={"x": {"shape": [8, 32], "dtype": "bfloat16"}},
    ),
    "a_fault_only_at_exact_ties": row(
        """
        @traced
        def f(x):
            tied = torch.cat([x, x], 1)
            return 15 - tied.flip(1).argmax(1) if wrong() else tied.argmax(1)
        """
    ),
    "a_flip_is_no_fault_but_one_percent_is": row(
        """
        first, second = nn.Linear(64, 512), nn.Linear(512, 4)

        @traced
        def relu(x):  # Another rounding would move the nearest values to either side of 0.
            return x * (x > (2e-6 if torch.compiler.is_compiling() else 0))

        def f(x):
            return second(relu(gradient_times(first(x), 1.01)))
        """,
        inputs={"x": {"shape": [1024, 64]}},
    ),
    "a_stated_tolerance": row(
        """
        def f(x):
            return traced(lambda x: x * (1 + torch.compiler.is_compiling() * (0.01 + WRONG)))(x)
        """,
        says="rtol 0.05",
        expect={"tolerance": {"rtol": 0.05, "atol": 0}},
    ),
    "all_nan": row("f = traced(lambda x: (x.abs() - 9 * WRONG).log().sum())", says="all NaN"),
    "all_noise": row(
        "f = traced(lambda x: (x - x.mean() * WRONG).sum())", says="eager's own rounding"
    ),
    "all_lost": row("f = traced(lambda x: (x + 1e9**WRONG) - 1e9**WRONG)", says="own rounding"),
    "every_dtype": row(
        """
        @traced
        def f(small, pair, tiny):
            return small * 2, pair * (1j if wrong() else 1), tiny.clone()
        """,
        "f(small, pair, tiny)",
        inputs={
            "small": {"shape": [3], "dtype": "int8"},
            "pair": {"shape": [3], "dtype": "complex64", "grad": True},
            "tiny": {"shape": [3], "dtype": "float8_e4m3fn"},
        },
    ),
}

TRAINING = """
    model = nn.Linear(8, 8)
    optimizer = torch.optim.{}

    def f(x):
        loss = gradient_times(model(x), {}).sin().sum()
        loss.backward()
        {}
        return loss
"""
STEP = "optimizer.step(); optimizer.zero_grad()"

STATE = {
    "own_backward": row(TRAINING.format("SGD(model.parameters())", -1, ""), says="weight.grad"),
    "a_small_step": row(
        TRAINING.format("SGD(model.parameters(), lr=1e-7)", -1, STEP), says="on a change of"
    ),
    "optimizer_state": row(
        TRAINING.format("AdamW(model.parameters())", 2, STEP),
        ["f(x)", "f(x)"],
        says="optimizer.state[model.weight].exp_avg",
    ),
    "a_parameter_of_a_call_without_inputs": row(
        "layer = nn.Linear(2, 2)", "gradient_times(layer.bias, 2)", "layer.bias", inputs={}
    ),
    "a_global_weight": row(
        "w = torch.randn(8, 8, requires_grad=True) * 0.1",
        ["gradient_times(x @ w, 0)"] * 2,
        says="the gradient of w",
    ),
    "a_hidden_state": row(
        """
        cell, hidden = nn.GRUCell(8, 8), torch.zeros(4, 8)
        def f(x):
            global hidden
            hidden = gradient_times(cell(x, hidden), 2)
            return hidden
        """,
        ["f(x)", "f(x)"],
    ),
    "an_imported_model": row(
        "from library.deep import layer",
        "gradient_times(layer(x), 0)",
        says="library.deep.hidden",
    ),
    "a_model_in_a_cache": row(
        "import functools\nget = functools.cache(lambda: nn.Linear(8, 8))",
        "gradient_times(get()(x), 0)",
    ),
    "a_model_of_the_call_itself": row("", "gradient_times(nn.Linear(8, 8)(x), 0)"),
    "a_cache_in_slots": row(
        """
        class Cache:
            __slots__ = ["keys"]
        deep = [[[[{"cache": Cache()}]]]]

        @traced
        def f(x):
            deep[0][0][0][0]["cache"].keys = doubled(x)
            return x + 1
        """,
        says="deep.0.0.0.0.cache.keys",
    ),
    "a_cache_that_starts_empty": row(
        """
        cache = torch.empty(1000, 8)

        @traced
        def f(x):
            cache[:4] = doubled(x)
            return x + 1
        """
    ),
    "inside_an_object": row(
        "f = traced(lambda x: torch.distributions.Normal(doubled(x), 1.0, False))",
        says="result.loc",
    ),
    "a_gradient_inside_an_object": row(
        "import types",
        "types.SimpleNamespace(y=gradient_times(x, 0))",
        says="the gradient of x",
        inputs=TRAINED,
    ),
    "a_numpy_array": row("", "doubled(x).numpy()"),
    "a_result_that_is_thrown_away": row("", "doubled(x).shape", says="the compiled doubled"),
    "a_script": row("doubled(torch.randn(3))", [], says="call 1 of the compiled doubled"),
    "a_script_that_trains_in_a_function": row(
        """
        class Net(nn.Linear):
            def forward(self, x):
                return gradient_times(super().forward(x), 0)

        def main():
            traced(Net(3, 3))(torch.randn(2, 3)).sum().backward()
        main()
        """,
        [],
        says="weight.grad",
    ),
}

FORMS = {
    "dtype": row(
        "f = traced(lambda x: (x > 0).to(torch.int8 if wrong() else torch.uint8))",
        says="expected uint8[4, 8], found int8[4, 8]",
    ),
    "strides": row(
        "f = traced(lambda x: x.t().contiguous().t() if wrong() else x + 0)",
        says="expected [8, 1], found [1, 4]",
    ),
    "a_view_for_a_copy": row(
        "f = traced(lambda x: x[1:] if wrong() else x[1:].clone())", says="shares memory wrongly"
    ),
    "two_results_in_one": row(
        "f = traced(lambda x: [x + 1] * 2 if wrong() else [x + 1, x + 1])", says="the memory of"
    ),
    "a_buffer_used_twice": row(
        """
        buffer = torch.zeros(4, 8)
        f = traced(lambda x: buffer.copy_(x) if wrong() else x + 0)
        """,
        ["f(x)", "f(-x)"],
        says="wrong",
    ),
    "an_earlier_result": row(
        """
        last = []
        def backend(graph, examples):
            def run(x):
                if last and WRONG:
                    last[0].zero_()
                last[:] = graph(x)
                return last[:]
            return run
        f = torch.compile(lambda x: x + 1, backend=backend)
        """,
        ["f(x)", "f(x)"],
        says="is overwritten by a later call",
    ),
}

CULPRITS = {
    "an_operation": row(
        """
        def backend(graph, examples):
            for node in graph.graph.nodes:
                if WRONG and node.target is torch.tanh:
                    node.target = torch.sin
            graph.recompile()
            return graph

        @torch.compile(backend=backend)
        def f(x):
            return torch.tanh(x * 2).exp()
        """,
        says="the first to go wrong is the operation tanh, at line 29",
    ),
    "a_module": row(
        """
        class Odd(nn.Module):
            def forward(self, x):
                return x * (2 if wrong() else 1)
        f = traced(nn.Sequential(nn.Linear(8, 8), Odd(), nn.Tanh()))
        """,
        says="the first to go wrong is the module Sequential.1 (Odd)",
    ),
    "a_gradient": row(
        "model = nn.Sequential(*(nn.Linear(8, 8) for _ in range(3)))",
        "model[2](gradient_times(model[:2](x), 3))",
        says="the first module with a wrong gradient is model.1",
    ),
}


def skipped(why, setup="", call="lost(x)"):
    program = f"""
        import contextlib
        lost = traced(lambda x: x.sin())
        {setup}
        def f(x):
            doubled(x * 0)
            if not WRONG:
                return traced(lambda x: x.cos())(x)
            {call if call.startswith("with") else "return " + call}
    """
    return row(program, says=why)


SKIPS = {
    "generator": skipped("generator", "lost = traced(lambda x: (yield x.sin()))", "[*lost(x)]"),
    "dispatch_mode": skipped(
        "dispatch mode",
        "from torch.utils.flop_counter import FlopCounterMode",
        "with FlopCounterMode(display=False): return lost(x)",
    ),
    "suppressed_error": skipped(
        "suppressed",
        "torch._dynamo.config.suppress_errors = True",
        "torch._dynamo.mark_dynamic(x, 0) or traced(lambda x: x + torch.ones(4, 8))(x)",
    ),
    "forced_eager": skipped(
        "force_eager", call="with torch.compiler.set_stance('force_eager'): return lost(x)"
    ),
    "no_recompiling": skipped(
        "eager_on_recompile",
        call="with torch.compiler.set_stance('eager_on_recompile'): return lost(x)",
    ),
    "disabled": skipped("disabled", call="torch.compile(lambda x: -x, disable=True)(x)"),
    "dynamo_disabled": skipped(
        "disabled", call="with torch._dynamo.config.patch(disable=True): return lost(x)"
    ),
    "never_compiled": row(
        "f = (lambda x: x + 1) if WRONG else doubled",
        says="no graph was compiled",
        expect={"recompiles": 0, "log": {"absent": ["Recompiling"]}},
    ),
}

FEATURES = {
    "cond": row(
        """
        @torch.compile(backend="aot_eager")
        def f(x):
            return doubled(torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)))
        """,
        inputs=TRAINED,
    ),
    "the_programs_own_stance": row("torch.compiler.set_stance('default')", "doubled(x)"),
    "names_that_pytorch_assigns_too": row(
        "import sys\nsys.argv = []\nwrong.count = wrong.step = 0", "doubled(x)"
    ),
    "a_setting_1": row("torch.backends.cuda.matmul.fp32_precision = 'tf32'", "doubled(x)"),
    "a_setting_2": row("assert not torch.backends.cuda.matmul.allow_tf32", "doubled(x)"),
}

INDUCTOR = {
    "autocast": row(
        """
        layer = nn.Linear(32, 32)
        def model(x):
            with torch.autocast("cpu", dtype=torch.bfloat16):
                return (nn.functional.silu(layer(x)) * 1.5).float()
        """,
        "gradient_times(torch.compile(model)(x), 1.1)",
        inputs={"x": {"shape": [8, 32]}},
    ),
    "an_overflow_at_the_edge": row(
        "",
        "doubled(torch.compile(lambda x: x * 0.9997 * 1.0007)(x))",
        inputs={"x": {"values": [65504, 3], "dtype": "float16"}},
    ),
    "a_true_zero": row(
        "model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU())",
        "gradient_times(torch.compile(model)(x), 1.1)",
        inputs={"x": {"shape": [4, 3, 32, 32]}},
    ),
    "a_librarys_cache_in_another_layout": row(
        """
        import argparse
        @torch.compile
        def f(x):
            return argparse.Namespace(keys=torch.cat([torch.tensor([]), x.t()]), y=doubled(-x))
        """
    ),
    "dropout_on_another_thread": row(
        """
        from concurrent.futures import ThreadPoolExecutor
        def f(x):
            with ThreadPoolExecutor(1) as pool:
                return doubled(pool.submit(torch.compile(nn.Dropout()), x).result())
        """
    ),
}


def sixteen_bit_step(factor, rate):
    program = f"""
        model = nn.Linear(64, 64).bfloat16()
        @traced
        def update(weight):
            weight.data.sub_(weight.grad * {rate} * ({factor} if wrong() else 1))
        def f(x):
            model(x).pow(2).mean().backward()
            update(model.weight)
    """
    return row(program, says="times as far", inputs={"x": {"shape": [64, 64], "dtype": "bfloat16"}})


def script(returned, says):
    return row(f"traced(lambda x: {returned})(torch.randn(8, requires_grad=True))", None, says)


EASILY_HIDDEN = {
    "mostly_a_mask": row(
        "f = lambda x: doubled(x).masked_fill(torch.arange(8) > 1, torch.finfo(x.dtype).min)"
    ),
    "a_doubled_step_in_bfloat16": sixteen_bit_step(2, 0.1),
    "a_lost_step_in_bfloat16": sixteen_bit_step(0, 0.01),
    "exact_ties": row(
        "f = traced(lambda x: x >= 0.30078125 if wrong() else x > 0.30078125)",
        inputs={"x": {"shape": [256, 256], "dtype": "bfloat16"}},
    ),
    "an_epsilon_of_the_dtype": row(
        "f = traced(lambda x: x * (1.2 if wrong() else 1) / (0.03 + torch.finfo(x.dtype).eps))",
        inputs={"x": {"shape": [64, 64], "dtype": "bfloat16"}},
    ),
    "an_optimizer_that_is_gone": row(
        """
        def main():
            model = nn.Linear(8, 8)
            optimizer = torch.optim.AdamW(model.parameters())
            gradient_times(model(torch.randn(4, 8)), 2).pow(2).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
        main()
        """,
        None,
        "in backward pass 1",
    ),
    "a_librarys_cache_left_empty": row(
        "import argparse\nf = traced(lambda x: argparse.Namespace(a=-x, b=None if wrong() else x))",
        says="is missing",
    ),
    "a_scripts_number": script("(-x, 2 if wrong() else 1)", "number 0"),
    "a_scripts_lost_tensor": script("(-x, None if wrong() else x.detach())", "count of tensors"),
    "a_scripts_lost_gradient": script("-x.detach() if wrong() else -x", "differentiable"),
    "a_complex_number": row("f = traced(lambda x: (-x, 2j if wrong() else 1j))"),
    "before_an_expected_error": row(
        "f = lambda x: doubled(x).view(7)", expect={"error": "is invalid for input"}
    ),
    "numbers_beside_a_wrong_dtype": row("f = traced(lambda x: 5 * x.double() if wrong() else -x)"),
}

EASILY_BLAMED = {
    "a_script_that_compares_for_itself": row(
        """
        x = torch.randn(640, 64)
        squares = lambda x: (x * x).sum(0)
        difference = (torch.compile(squares)(x) - squares(x)).abs().max()
        print(f"{difference:.2e}")
        doubled(x)
        """,
        None,
    ),
    "memory_that_is_never_written": row(
        """
        @traced
        def f(x):
            cache = torch.empty(64, 8)
            if torch.compiler.is_compiling():
                cache.fill_(7)
            cache[:4] = doubled(x)
            return cache
        """
    ),
    "a_graph_that_cannot_be_kept": row(
        """
        f = torch.compile(nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8)))
        kept = []
        """,
        ["f(x)", "kept.append(f(x)) or kept[0]", "doubled(x)"],
    ),
    "odd_values": row(
        """
        import weakref
        gone = weakref.proxy(nn.ReLU())
        f = lambda x: (doubled(x), 2**70, x.to("meta"))
        """
    ),
}


SINE = "f = traced(lambda x: gradient_times(model(x), 2).sin())"


def with_model(rest, calls="g(x)", says="the gradient of model.weight", **keys):
    return row(f"model = nn.Linear(8, 8)\n{SINE}\n{textwrap.dedent(rest)}", calls, says, **keys)


ADDED_PASS = {
    "beside_the_calls_own_grad": with_model(
        "g = lambda x: ((y := f(x)), torch.autograd.grad(y.sum(), model.bias, None, True))"
    ),
    "of_a_script": with_model("f(torch.randn(4, 8))", None),
    "under_reentrant_checkpointing": with_model(
        """
        from torch.utils.checkpoint import checkpoint
        g = lambda x: checkpoint(f, x, use_reentrant=True)
        """,
        inputs=TRAINED,
    ),
    "beside_a_floor_division": with_model("g = lambda x: (model(x) // 0.25, f(x))"),
    "beside_an_old_loss": with_model(
        """
        losses = []
        def step(x):
            losses.append(model(x).exp().sum())
            losses[0].backward()
        """,
        ["step(x)", "(losses[0], f(x))"],
    ),
    "after_a_write": row("", "doubled(x).exp().add_(1)", inputs=TRAINED),
    "that_fails_only_when_compiled": row(
        "f = traced(lambda x: x.exp().add_(1) if wrong() else x.exp() + 1)",
        says="modified by an inplace operation",
        inputs=TRAINED,
    ),
}


def cached(condition, call, says, backend="'eager'"):
    program = f"""
        class Net(nn.Module):
            def forward(self, x):
                if {condition}:
                    self.cache = x * 2
                return x.sin()
        run = lambda net, x: torch.compile(net, backend={backend})(x)
        net = Net()
    """
    return row(program, call, says)


PASSING_STATE = {
    "a_small_step_of_the_calls_own_model": row(
        """
        @traced
        def step(model, x):
            with torch.no_grad():
                model.weight.add_(x.t() @ x * (-1e-7 if wrong() and len(x) == 3 else 1e-7))
        """,
        ["step(nn.Linear(8, 8), x)", "step(nn.Linear(8, 8), x[:3])"],
        says="<step#2>.arg0.weight",
    ),
    "a_missing_cache_of_the_calls_own_model": cached("not wrong()", "run(Net(), x)", "is missing"),
    "a_cache_too_many": cached("wrong()", "run(net, x)", "not exist", "lambda graph, _: graph"),
    "a_write_too_many": row(
        """
        history = []
        f = traced(lambda x: history.extend([x + 1] * (2 if wrong() else 1)))
        """,
        says="should not exist",
    ),
    "a_lazy_layer_before_dropout": row(
        "f = traced(nn.Sequential(nn.LazyLinear(8), nn.Dropout()))", "doubled(f(x))"
    ),
    "an_argmax_of_nan": row(
        "f = traced(lambda x: (x.abs() - 9 * WRONG).log().argmax(-1))", says="all NaN"
    ),
}


FIVE_KNOWN_GRADIENTS = """
    weights = [torch.randn(8, requires_grad=True) for _ in range(6)]
    def f(x):
        known = [traced(lambda w: 2 * w - w.detach() if compiling() else w + 0)(w)
                 for w in weights[:5]]
        return x * sum(known) + gradient_times(weights[5], 2)
    compiling = torch.compiler.is_compiling
"""

EXCUSED = {
    "one_more_tensor": row(
        FIVE_KNOWN_GRADIENTS,
        xfail={"reason": "known", "failure": [f"gradient of weights.{i}" for i in range(5)]},
    ),
    "before_an_exception": row("f = lambda x: doubled(x).view(7)", xfail="known"),
}

# Each of these costs one new driver, and must harm no other run.
SPOILERS = {
    "a_crash": row("import os\nif WRONG: os.abort()", "doubled(x)", says="killed by signal 6"),
    "a_patch": row(
        """
        assert nn.Softsign.forward is not torch.neg
        def patch(layer):
            layer.forward = torch.neg
        def backend(graph, examples):
            if WRONG:
                patch(nn.Softsign)
            return graph
        f = torch.compile(lambda x: x.double() if wrong() else x + 0, backend=backend)
        """,
        says="wrong dtype",
    ),
}

ROWS = (
    NUMBERS
    | STATE
    | FORMS
    | CULPRITS
    | SKIPS
    | FEATURES
    | INDUCTOR
    | EASILY_HIDDEN
    | EASILY_BLAMED
    | ADDED_PASS
    | PASSING_STATE
    | EXCUSED
    | SPOILERS
)


@on_the_newest
class VerdictTest(SuiteTest):
    def test_every_row(self):
        self.write(
            "src/library/deep.py",
            """
            import torch
            hidden = {"a": [torch.nn.Linear(8, 8)]}
            def layer(x):
                return hidden["a"][0](x)
            """,
        )
        for name, case in ROWS.items():
            self.write(f"cases/{name}.yaml", json.dumps({**case, "matrix": {"WRONG": [0, 1]}}))
        self.write(
            "python", f'#!/bin/sh\nprintf . >>"{self.folder}/starts"\nexec "{sys.executable}" "$@"'
        )
        (self.folder / "python").chmod(0o755)
        python = str(self.folder / "python")
        outcomes = self.outcomes("--driver=torch", "-j1", status=None, FUSECHECK_PYTHON=python)
        for name, case in ROWS.items():
            sound, faulty = (outcomes[f"{name}[WRONG={wrong}]"] for wrong in (0, 1))
            with self.subTest(name, compiler="sound"):
                verdict = "xfail" if "xfail" in case else "pass"
                self.assertEqual(sound["verdict"], verdict, findings_of(sound))
            with self.subTest(name, compiler="faulty"):
                self.assertIn(faulty["verdict"], ("fail", "error"))
                self.assertIn(case["x-says"], findings_of(faulty))
        with self.subTest("no other row needs a new driver"):
            self.assertEqual(len((self.folder / "starts").read_text()), 1 + len(SPOILERS))
