"""A slice of PyTorch's own operator samples. OPINFO_SEED picks another, and OPINFO_COUNT more."""

import os
import random
import warnings

import torch

from oracle import IS_OLDEST, BackendTest, observe

# Their results are random, are never written, or have no strides.
_NOT_COMPARABLE = """
    as_strided bernoulli cauchy dropout empty exponential fractional geometric jiterator lowrank
    multinomial normal rand resize rrelu sparse uniform unpool
"""


def chosen_samples(dtype, count):
    from torch.testing._internal.common_methods_invocations import op_db

    dice = random.Random(f"{os.environ.get('OPINFO_SEED', 0)} {dtype}")
    operators = [
        operator
        for operator in op_db
        if operator.supports_dtype(dtype, "cpu")
        and not any(word in operator.full_name for word in _NOT_COMPARABLE.split())
    ]
    count = int(os.environ.get("OPINFO_COUNT", count // 3 if IS_OLDEST else count))
    for operator in dice.sample(operators, min(count, len(operators))):
        has_gradient = dtype in operator.supported_backward_dtypes("cpu")
        requires_grad = operator.supports_autograd and has_gradient
        if samples := list(operator.sample_inputs("cpu", dtype, requires_grad=requires_grad)):
            yield operator, dice.choice(samples)


class OperatorTest(BackendTest):
    def can_be_traced(self, function, arguments, keywords):
        torch._dynamo.reset()
        try:
            traced = torch.compile(function, backend="aot_eager", fullgraph=True)
            observe(traced, arguments, keywords)
        except Exception:
            return False
        return True

    def count_native(self, dtype, count):
        """Returns the share of the samples in which PyTorch computed nothing."""
        warnings.simplefilter("ignore")
        outcomes = []
        for operator, sample in chosen_samples(dtype, count):
            arguments = (sample.input, *sample.args)

            def call(*arguments, function=operator.get_op(), **keywords):  # noqa: B008
                return function(*arguments, **keywords)

            with self.subTest(operator.full_name):
                torch._dynamo.reset()
                try:
                    outcomes.append(not self.check(call, *arguments, **sample.kwargs))
                except Exception:
                    if self.can_be_traced(call, arguments, sample.kwargs):
                        raise
        return sum(outcomes) / len(outcomes)

    def test_float32(self):
        self.assertGreater(self.count_native(torch.float32, 75), 0.5)

    def test_bfloat16(self):
        self.assertGreater(self.count_native(torch.bfloat16, 24), 0.5)

    def test_int64(self):
        self.assertGreater(self.count_native(torch.int64, 24), 0.5)
