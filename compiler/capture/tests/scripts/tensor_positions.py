"""With a 0-d tensor i, x[i] is a view, however it is written to or handed on."""

import torch


def write_through(x, i):
    x[i].add_(10)
    return x * 1


def write_through_two(x, i):
    x[i][i].zero_()
    return x * 1


def assign(x, i):
    x[i] = x[0] + 1
    x[:, i] *= 2
    return x * 1


def read_late(x, i):
    row = x[i][1:]
    x.mul_(2)
    return torch.cat([row, row])


def hand_out(x, i):
    return x[i]


def hand_out_late(x, i):
    y = x + 1
    row = y[i]
    y.neg_()
    return row


def hand_out_twice(x, i):
    y = x + 1
    kept.append(y[i])
    return y[:, i]


def across_a_break(x, i):
    y = x + 1
    row = y[i]
    torch._dynamo.graph_break()
    row.zero_()
    return y


def with_a_bool(x, i):
    return torch.cat([x[True].zero_(), x[i, True][None] * x[True, [0, 1]], x[False]])


for function in [
    write_through,
    write_through_two,
    assign,
    read_late,
    hand_out,
    hand_out_late,
    hand_out_twice,
    across_a_break,
    with_a_bool,
]:
    compiled = torch.compile(function, fullgraph=function is not across_a_break)
    for position in [1, 0]:
        kept = []
        x = torch.tensor([[1, 2], [3, 4]])
        result = compiled(x, torch.tensor(position)).add_(100)
        print(result.tolist(), x.tolist(), [row.tolist() for row in kept])
