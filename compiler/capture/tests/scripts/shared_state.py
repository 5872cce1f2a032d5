"""Objects that compiled code changes, returns or reaches by two names keep their identity."""
import torch

state = {"sum": torch.zeros(2), "calls": 0}
rows = [[1], [2]]
left = [0]
right = [10]


@torch.compile
def accumulate(x):
    state["sum"] = state["sum"] + x
    state["calls"] += 1
    state[f"call{state['calls'] % 2}"] = x.sum()
    return state


@torch.compile
def swap(x):
    global left, right
    left, right = right, left
    left.append(len(right))
    return x + right[0]


@torch.compile
def append_then_read(x, a, b):
    a.append(x * 2)
    a += [7]
    return len(b), b[-1], a is b


@torch.compile
def peek_then_write(x, a, b):
    before = a.get("k", 0)
    b["k"] = before + 1
    return x * a.get("k", 0), "k" in a


@torch.compile
def share(x):
    y = x * 2
    inner = [y]
    rows[0] = inner
    rows[1].append(inner)
    return y, y, x, inner, (inner, rows)


@torch.compile
def call_method(x, add, push):
    push(add(x).tolist())


@torch.compile
def empty(x, items):
    items *= 0
    return x + len(items)


x = torch.ones(2)
for i in range(4):
    print(accumulate(x * i) is state, state["sum"].tolist(), list(state), state["calls"])
    print(swap(x).tolist(), left, right)
    one, two = [1], [2]
    print(append_then_read(x, one, one if i % 2 else two), len(one), len(two))
    one, two = {}, {"k": 5}
    scaled, present = peek_then_write(x, one, one if i % 2 else two)
    print(scaled.tolist(), present, one, two)
    a, b, same, inner, (again, outer) = share(x)
    print(a is b, same is x, inner is again, inner is rows[0], inner is rows[1][-1], outer is rows)
    seen = [i]
    call_method(x, (x * i).add, seen.append)
    print(seen, empty(x, seen).tolist(), seen)
