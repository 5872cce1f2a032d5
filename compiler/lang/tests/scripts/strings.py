"""A docstring,
on two lines."""
print("a" "b" 'c', "it's", 'say "so"', """x"y""", r"\n", "\t|\x41\u00e9\101\\", "a\
b", "\q")
print(["it's", 'q"', "both'\"", "new\nline", "back\\slash", "é", "\x01"], ("one",), (), {}, [()])
word = "naïve"
print(len(word), word[2], word[-1], word[1:3], word[::-1], word[9:], list(word), word * 2, 0 * word)
print("a" < "b", "a" < "B", "ab" > "a", "" in "a", "ïv" in word, "x" not in word, word == "naïve")
print(str(1.0), str(None), str([1, "a"]), str("s"), str(), str(True) + str(-3))
x = 1234.56789
print(f"{x:.2f} {x:.0f} {x:.3e} {x:.3g} {x:.10g} {x:f} {1e-7:.2g} {3:.1f} {True:.1f} {-0.0:.1f} {0.5:.0%}")
print(f"{float('nan'):.2f} {float('-inf'):.3e} {1e100:.3g} {100000.0:.6g} {0:.2e}")
print(f"{7:3d}|{7:<3}|{7:^4}|{-7:05d}|{x:+10.1f}|{word:>7}|{word:*<7}|{word:.2}|{word!r}|{[1]!s:>5}")
table = {"k": [1, 2]}
print(f"{table['k'][0] + 1} {{braces}} {'a' if x > 1 else 'b'} {x != 1} {(1, 2)} {f'{x:.1f}'} { x }")
print(f"{table}" "plain{}" f"{None}", f"", f"""{
    1 + 1}""", rf"\n{1}")
print(1, 2, sep="-", end="!\n")
print()
print("a", "b", sep=None, end=None, flush=True)
größe = 3
print(größe, range(3), range(1, 9, 2), ..., __name__)
