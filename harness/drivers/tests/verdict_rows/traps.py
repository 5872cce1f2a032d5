"""Faults that are easy to miss or to excuse, and sound programs that are easy to blame."""

from verdict_rows.row import row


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
