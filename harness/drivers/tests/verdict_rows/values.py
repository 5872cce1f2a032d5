"""Faults in what a call returns, and the operation or module that gets the blame."""

from verdict_rows.row import X, row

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
