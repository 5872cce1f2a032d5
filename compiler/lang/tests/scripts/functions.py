from __future__ import annotations
from typing import *
from typing import List, Optional as Maybe

Numbers = List[int]
calls: int = 0
unset: float


def describe(a: int, b: Maybe[int] = 2, *rest: int, key="k", other=None) -> str:
    """Every kind of parameter."""
    global calls
    calls += 1
    return f"{a} {b} {rest} {key} {other}"


print(describe(1), describe(1, 3, 4, 5), describe(b=0, a=9), describe(*[1, 2], 3, *(4,), key=0), calls)


def remember(item, seen=[], *, twice=False):
    seen.append(item)
    return seen * 2 if twice else seen


print(remember(1), remember(2, twice=True), remember(3, []))


def outer(x):
    def middle():
        def inner(step=x):
            return x + step + later
        return inner
    made = middle()
    later = 100
    x += 1
    return made


print(outer(1)(), [f() for f in [lambda: i for i in range(3)]], [f() for f in [lambda i=i: i for i in range(3)]])


def factorial(n):
    def go(k):
        return 1 if k < 2 else k * go(k - 1)
    return go(n)


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


print(factorial(20), depth(900), (lambda *args: args)(), (lambda: None)())


def doubled(function):
    return lambda x: 2 * function(x)


def plus(amount):
    return lambda function: lambda x: function(x) + amount


@doubled
@plus(1)
def square(x):
    return x * x


i = "kept"
print(square(3), [i for i in range(2)], i, [(i, j) for i in range(4) if i % 2 for j in range(i) if j != 1])


def shadow():
    len = 3
    return len


def sum(values):
    return "shadowed"


print(shadow(), len([1]), sum([1]))
