"""Times memory-bound workloads on a GPU, against a device-to-device copy.

It runs under fusec, and under Python through race.py. The bytes of a workload are its floor: each
input read once and each result written once. Every result is first checked against eager.
"""

import math
import time

import torch
import torch.nn.functional as F

DEVICE = "cuda"
ROWS = 32768  # 128 MiB a tensor, well beyond any L2 cache
CALLS = 20
TIMED = True
CHECKED = True
LATENCY = True  # also time many small launches, with and without a CUDA graph

torch.set_default_device(DEVICE)
torch.manual_seed(0)


def wait():
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def seconds_per_call(step):
    best = math.inf
    for _ in range(5 if TIMED else 1):
        wait()
        start = time.perf_counter()
        for _ in range(CALLS):
            step()
        wait()
        best = min(best, (time.perf_counter() - start) / CALLS)
    return best


def size_of(tensors):
    sizes = [
        t.numel() * (1 if t.dtype == torch.bool else 8 if t.dtype == torch.int64 else 4)
        for t in tensors
    ]
    return sum(sizes)


def matrix():
    return torch.randn(ROWS, 1024)


def copy_rate():
    source = matrix()
    target = matrix()
    return size_of([source, target]) / seconds_per_call(lambda: target.copy_(source))


COPY_RATE = copy_rate()


def report(name, size, step):
    seconds = seconds_per_call(step)
    rate = size / seconds
    if TIMED:
        print(
            f"{name}\t{seconds * 1e6:.1f} us\t{rate / 1e9:.0f} GB/s\t{100 * rate / COPY_RATE:.0f}%"
        )
    else:
        print(f"{name}\tchecked")


def check(got, wanted):
    for i in range(len(wanted) if CHECKED else 0):
        scale = wanted[i].abs().max().item()
        torch.testing.assert_close(got[i], wanted[i], rtol=1e-3, atol=1e-4 * scale)


def measure(name, function, inputs, trained):
    """`function` returns a tuple, and the first `trained` inputs get gradients."""
    compiled = torch.compile(function, fullgraph=True, dynamic=False)
    results = compiled(*inputs)
    check(results, function(*inputs))
    size = size_of(inputs) + size_of(results)
    report(name, size, lambda: compiled(*inputs))
    if trained > 0:
        leaves = [t.requires_grad_() for t in inputs[:trained]]
        seeds = [torch.randn_like(t) for t in results]

        def train(f):
            return torch.autograd.grad(f(*inputs), leaves, seeds)

        check(train(compiled), train(function))
        report(name + " train", 2 * size + size_of(leaves), lambda: train(compiled))


def bias_gelu(x, bias):
    return (F.gelu(x + bias),)


def swiglu(gate, up):
    return (F.silu(gate) * up,)


def layer_norm(x, residual, weight, bias):
    return (F.layer_norm(x + residual, (1024,), weight, bias),)


def rms_norm(x, weight):
    return (F.rms_norm(x, (1024,), weight, 1e-6),)


def masked_softmax(scores, mask):
    return (torch.softmax(scores.masked_fill(mask, -1e9), -1),)


def cross_entropy(logits, target):
    return (F.cross_entropy(logits, target),)


def column_statistics(x):
    return ((x - x.mean(0)) * torch.rsqrt(x.var(0) + 1e-5),)


def adam(weight, gradient, mean, square):
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    return weight - 1e-3 * mean / (square.sqrt() + 1e-8), mean, square


def small_chain(x):
    for _ in range(8):
        x = torch.tanh(x @ x) * 0.5
    return x


if TIMED:
    print(f"copy\t\t{COPY_RATE / 1e9:.0f} GB/s\t100%")
measure("bias_gelu", bias_gelu, [matrix(), torch.randn(1024)], 2)
measure("swiglu", swiglu, [matrix(), matrix()], 2)
measure("layer_norm", layer_norm, [matrix(), matrix(), torch.randn(1024), torch.randn(1024)], 4)
measure("rms_norm", rms_norm, [matrix(), torch.randn(1024)], 2)
measure("masked_softmax", masked_softmax, [matrix(), torch.rand(1024) < 0.3], 1)
measure("cross_entropy", cross_entropy, [matrix(), torch.randint(0, 1024, (ROWS,))], 1)
measure("column_statistics", column_statistics, [matrix()], 1)
measure("adam", adam, [matrix(), matrix(), matrix(), matrix().square()], 0)

if LATENCY:
    small = torch.randn(64, 64) * 0.1
    launched = torch.compile(small_chain)
    check([launched(small)], [small_chain(small)])
    report("small_chain", 2 * size_of([small]), lambda: launched(small))
    torch._dynamo.reset()
    replayed = torch.compile(small_chain, mode="reduce-overhead")
    check([replayed(small)], [small_chain(small)])
    report("small_chain graph", 2 * size_of([small]), lambda: replayed(small))
