"""Code that is not compiled at all, and programs that use more of PyTorch than most."""

from verdict_rows.row import TRAINED, row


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
