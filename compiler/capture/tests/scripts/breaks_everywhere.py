"""A break in each kind of expression, with operands of every kind pending on the stack."""
import torch

log = []


def loud(value):
    print("loud", value)
    return value


def pending(x, n, items, table):
    a = [n, (x * 2).sum().item(), items, *items, {"k": loud(n), "l": [n + 1]}]
    b = (n if n > 2 else -n) + (x + 1).sum().item()
    c = (n > 1 and n) or loud(0)
    d = 0 < n < loud(4) < x.sum() * 10
    table["count"] += loud(n)
    items[loud(0)] += n
    items.append(loud(n) * 2)
    first, *rest = (x * n).tolist()
    e = f"{n} {x.sum():.1f} {loud('s')} {n * 0.5:.2f} {x.shape}"
    g = x.add(loud(n), alpha=loud(2)).tolist()
    h = sorted([3, n, 1], key=lambda v: -loud(v))
    i = [t.item() + n for t in x * 2]
    j = list(zip(enumerate(items), reversed(range(loud(n)))))
    k = max(x.sum(), x.mean()).item()
    assert x.sum() > 0, loud("never")
    return a, b, c, bool(d), first, rest, e, g, h, i, j, k, not x.sum() > 100


def maybe_bound(x, flag):
    if flag:
        extra = x * 3
    print("between")
    return (extra if flag else x).tolist()


def half_used(x, pairs):
    for i, v in pairs:
        x = x * v + i
        break
    return x.tolist()


def countdown(x, n):
    if x.sum() > 50 or n == 0:
        return x
    log.append(n)
    return countdown(x * 2, n - 1) + 1


def leaves_blocks(x):
    for i in range(3):
        with torch.no_grad():
            if i == 0:
                continue
            with torch.no_grad():
                if i == 2:
                    break
    tracked = (x * 2).requires_grad
    with torch.no_grad():
        for i in range(2):
            return tracked, (x * 2).requires_grad


def resets(x):
    y = x + 1
    torch._dynamo.reset()
    return (y * 2).tolist()


def cyclic(x):
    own = [x * 2]
    own.append(own)

    def again(k):
        return own[0] if k == 0 else again(k - 1) + 1

    print("made")
    return again(2).tolist(), own[1] is own


for dynamic in [None, True]:
    compiled = lambda f: torch.compile(f, dynamic=dynamic)
    items = [1, 2]
    table = {"count": 0}
    pairs = enumerate([2, 3, 4, 5, 6])
    for n in [1, 2, 3, 3, 5]:
        x = torch.arange(n + 1) * 0.5
        print(compiled(pending)(x, n, items, table), items, table)
        print(compiled(maybe_bound)(x, n % 2 == 1), compiled(half_used)(x, pairs))
        print(compiled(countdown)(x, n).tolist(), log, compiled(cyclic)(x))
        print(compiled(leaves_blocks)(x.requires_grad_()), (x * 2).requires_grad)
    print(compiled(resets)(torch.ones(2)), compiled(resets)(torch.ones(2)))
