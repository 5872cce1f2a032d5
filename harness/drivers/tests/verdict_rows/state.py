"""Faults in what a call leaves behind: gradients, weights, buffers and caches."""

import textwrap

from verdict_rows.row import TRAINED, row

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
