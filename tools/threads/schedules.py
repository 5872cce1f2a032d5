"""Runs each CPU schedule on enough data for several threads, and compares it with eager."""

import torch
import torch.nn.functional as F


def check(function, *inputs):
    torch.testing.assert_close(
        torch.compile(function)(*inputs), function(*inputs), rtol=1e-2, atol=1e-2
    )


def check_gradients(function, *inputs):
    leaves = [tensor.clone().requires_grad_() for tensor in inputs]
    compiled = torch.autograd.grad(torch.compile(function)(*leaves).sum(), leaves)
    eager = torch.autograd.grad(function(*leaves).sum(), leaves)
    torch.testing.assert_close(compiled, eager, rtol=1e-2, atol=1e-2)


# Odd sizes make neighbouring boxes meet in the middle of a vector.
wide = torch.randn(601, 515)
long_rows = torch.randn(3, 100003)
short_rows = torch.randn(60001, 5)
labels = torch.randint(0, 515, (601,))

check(lambda x: (x * 2).tanh() > 0, wide)
check(lambda x: x.softmax(1), wide)
check(lambda x: x.softmax(0), wide)
check(lambda x: (x.sum(), x.argmax()), wide)
check(lambda x: x.softmax(1), long_rows)
check(lambda x: x.softmax(1), short_rows)
check(lambda x: x.t().contiguous().half(), wide)
check(lambda x: torch.cat([x + 1, x - 1], 1), wide)
check(lambda x: x.half()[:96] @ x.half()[:96].t(), wide)
check_gradients(lambda x, w: F.layer_norm(x, (515,), w).square(), wide, wide[0])
check_gradients(lambda x: F.cross_entropy(x, labels), wide)
