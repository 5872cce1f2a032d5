items = [0, 1, 2, 3, 4, 5]
for start in [None, -9, -2, 0, 2, 9]:
    print([items[start:stop:step] for stop in [None, -9, -1, 3, 9] for step in [None, 2, -1, -2]])
print(items[True], items[-6], (1, 2) + (3,), [0] * 3, 2 * (1,), [1] * -1, tuple(items)[1:3], list("ab"))
print([1, 2] < [1, 3], (1, 2) < (1,), [1] == (1,), [1, [2]] == [1.0, [2]], [] != [], (2,) >= (1, 9))
print(3 in items, 9 not in items, (1, 2) in [(1, 2)], 4 in range(0, 9, 2), None in [0], items is items)

alias = items
alias += (6,)
alias.append(7)
items = items + [8]
alias[0] = "first"
alias[1] += 10
print(items, alias, alias is items)
alias += alias
pair = [1, 2]
pair *= 2
print(len(alias), pair)
pair *= 0
pair.append(pair)
print(pair)

a, (b, c), *rest, last = 1, "xy", 3, 4, 5
a, b = b, a
[only] = [9]
first, *nothing = (1,)
same = also = [0]
print(a, b, c, rest, last, only, first, nothing, same is also, [*rest, *"ab"], (*rest, 0))

ages = {"b": 1, "a": 2, "b": 3}
ages["c"] = 4
ages["a"] += 10
print(ages, len(ages), "a" in ages, 1 in ages, list(ages), ages.get("z"), ages.get("z", 0), ages.get("a"))
print(ages.keys(), ages.values(), ages.items(), [k * v for k, v in ages.items()], 12 in ages.values())
print(ages == {"c": 4, "b": 3, "a": 12}, ages != {}, sorted(ages), list(reversed(ages)), bool({}))
large = {}
for i in range(50):
    large[f"key{i % 40}"] = i
print(len(large), large["key3"], large["key39"], "key40" in large)

print(list(range(5, 0, -2)), len(range(0, 10, 3)), range(10)[2:8:3], range(5)[-1], range(0) == range(3, 1))
print(list(enumerate("ab", 1)), list(zip([1, 2, 3], "ab")), list(zip()), list(reversed(range(3))))
pairs = zip([1, 2, 3], [4, 5, 6])
for pair in pairs:
    break
print(list(pairs), list(pairs), list(zip(*[(1, 2), (3, 4)])))
words = ["bb", "a", "cc", "d"]
print(sorted(words, key=len), sorted(words, key=len, reverse=True), sorted([3, 1.5, True]), sorted([]))
print(max(words, key=len), min(words, key=lambda w: -len(w)), max("a", "b"), sorted([(1, "b"), (1, "a")]))
growing = [1]
for value in growing:
    if value < 4:
        growing.append(value + 1)
print(growing, isinstance(True, int), isinstance(1, (str, float)), isinstance((), tuple), isinstance({}, dict))
