"""Python's arithmetic gives the same results on symbols as on constants."""
import math
import torch


@torch.compile(dynamic=True)
def integers(a, b):
    return a + b, a - b, a * b, a // b, a % b, a / b, a**2, -a, ~a, abs(a), a < b, max(a, b), f"{a:4d}"


@torch.compile(dynamic=True)
def fixed(a, b):
    return a & b, a << 2, 2 ** abs(b), [0, 1, 2][a % 3], "ab" * b, list(range(b)), str(a) == "7", a**b


@torch.compile(dynamic=True)
def reals(a, b):
    return (a + b, a * b, a / b, a // b, a % b, abs(a) ** b, int(a), round(a), round(a, 1), bool(a),
            math.sqrt(abs(a)), math.exp(b), math.log(abs(b)), sum([a, b, 0.1]), f"{a / b:.3e}")


@torch.compile(dynamic=True)
def special(a):
    return a == a, a > 0, a * 0, -a, +a, min(a, 1.0), str(a), sum([a, 1.0])


for a in [7, -7, 0, 1, 12]:
    for b in [2, -3, 1]:
        if a or b > 0:
            print(integers(a, b), fixed(a, b), reals(a * 0.35, b * 0.5))
for a in [1.5, math.nan, math.inf, -0.0, 0.0, -2.0, 3, True]:
    print(special(a))
