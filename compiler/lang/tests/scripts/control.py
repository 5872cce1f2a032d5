def noisy(value):
    print("evaluated", value)
    return value


print(noisy(0) or noisy("") or noisy(3), noisy(1) and noisy([]) and noisy(2), not noisy(None))
print(noisy(1) < noisy(2) < noisy(2) < noisy(9), noisy("a") if noisy(0) else noisy("b"))
if not (noisy(0) or noisy(1) and not noisy(2)):
    print("taken")
grid = [[0, 0], [0, 0]]
grid[noisy(1)][noisy(0)] += noisy(5)
grid[noisy(0)][0], other = noisy((7, 8))
print(grid, other)


def classify(n):
    if n < 0:
        return "negative"
    elif n == 0: return "zero"
    elif n < 10:
        pass
    else:
        return "large"


def find(rows, wanted):
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            if value == wanted:
                return r, c
    return


print([classify(n) for n in (-1, 0, 5, 50)], find(grid, 5), find(grid, 6))
n = 0; seen = []
while True:
    n += 1
    if n % 2: continue
    for k in range(n):
        if k == 2:
            break
        seen.append((n, k))
    if n > 4:
        break
while False:
    print("never")
for n in 1, 2:
	total = n + \
		1  # a tab, and a continued line

	# a comment at another depth
assert total == 3, noisy("unused")
print(seen, n, k, total, (1,
    2,
), None is None, n is not None)
if __name__ == "__main__":
    print("done")
