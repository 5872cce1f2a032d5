import math

for a in [7, -7, 0, True, 7.5, -7.5]:
    for b in [2, -2, 0.5, -3.0, True]:
        print(a + b, a - b, a * b, a / b, a // b, a % b, a < b, a == b, a >= b)
print(2**10, 2**-2, (-2) ** 3, -(2**2), 2.0**0.5, 0**0, (-8.0) ** 2.0, 2**3**2, -2**2, 2**62)
print(6 & 3, 6 | 3, 6 ^ 3, ~6, 1 << 62, -9 >> 1, 5 >> 70, True & False, True | 2, +True, -True, ~True)
print(0x1F, 0o17, 0b101, 1_000, 1e3, 1.5e-7, .5, 5., 1_0.2_5, 0e0, 00, -9223372036854775808)
print(0.1 + 0.2, 1e16, 1e15, 123456789.125, 1e-4, 1e-5, -0.0, 1 / 3, 5e-324, 1.7976931348623157e308)
print(math.inf, -math.inf, math.nan, math.pi, math.e, math.inf - math.inf, 1e308 * 10)
print(math.nan == math.nan, math.nan != math.nan, math.nan < 1, 0.0 == -0.0, 1 == 1.0 == True)
print(9007199254740993 == 9007199254740992.0, 9007199254740993 > 9007199254740992.0)
print(1.0 // math.inf, -1.0 // math.inf, 1.0 % math.inf, -1.0 % math.inf, math.inf // 2, 0.0 % -1)
print(math.sqrt(16), math.exp(1), math.log(10), math.log(8, 2), math.sqrt(math.inf), math.exp(-1e9))
print([round(v) for v in [0.5, 1.5, 2.5, -0.5, -1.5, 2.675, 7, True]])
print(round(2.675, 2), round(0.125, 2), round(1234.5, -2), round(1250, -2), round(1350, -2), round(5, 3))
print(round(-0.001, 1), round(1e300, 5), round(1.5, 0), round(math.inf, 2), round(3.14159, ndigits=3))
print(abs(-3), abs(-0.0), abs(True), int(2.9), int(-2.9), int(True), int(" 12 "), int(), float(3))
print(float("1e3"), float("-inf"), float("nan"), float(), bool(0), bool(0.5), bool(math.nan), bool())
print(min(3, 1.5), max(1, 1.0), max([1.0, 1]), min(math.nan, 1), min(1, math.nan), max([], default=4))
print(sum([]), sum([1, 2.5]), sum([[1], [2]], []), sum(range(5), start=10), sum([True, True]))
print(1 < 2 < 3, 1 < 3 < 2, 3 > 2 == 2 != 1, 1 < 0 < 1 // 0)
print(sum([0.1] * 10), sum([1e100, 1.0, -1e100]), sum([math.inf, 1.0]), sum([0.1, 2, 0.2]))
