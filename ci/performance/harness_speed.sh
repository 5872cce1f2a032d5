#!/bin/sh
# harness_speed.sh BIN [COUNT]: times fusecheck on COUNT small cases (10,000), warm, on two cores.
# The commands also run under xargs, as a floor, and under LLVM's lit if $LIT or
# PATH has it.
set -eu
fusecheck=$(realpath "$1/fusecheck")
count=${2:-10000}
lit=${LIT:-$(command -v lit || true)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p commands/cases programs/cases lit

seq "$count" | tee numbers | while read -r n; do
    printf 'command: /bin/echo case %s\n' "$n" >"commands/cases/c$n.yaml"
    printf '# RUN: /bin/echo case %s\n' "$n" >"lit/c$n.test"
    printf '%s\n' 'program: |' '  import torch' '' '  @torch.compile' '  def f(x):' \
        "      return torch.tanh(x + $n.5) * x" 'inputs: {x: {shape: [4, 8], grad: true}}' \
        'calls: [f(x)]' 'expect: {graphs: 1, fused: [[add, tanh, mul]]}' >"programs/cases/c$n.yaml"
done
printf '%s\n' 'import lit.formats' 'config.name = "speed"' 'config.suffixes = [".test"]' \
    'config.test_format = lit.formats.ShTest()' >lit/lit.cfg.py
"$fusecheck" -C commands update | tail -n 1
"$fusecheck" -C programs update | tail -n 1

set -- --command-name 'bare commands' 'xargs -a numbers -P2 -n1 /bin/echo case' \
    --command-name 'fusecheck commands' "'$fusecheck' -C commands run -j2" \
    --command-name 'fusecheck programs' "'$fusecheck' -C programs run -j2"
if [ -n "$lit" ]; then
    set -- "$@" --command-name 'lit commands' "$lit -q -j2 lit"
fi
hyperfine --shell none --style none --warmup 1 --runs 3 --export-csv times.csv "$@"
awk -F, -v count="$count" '
    NR > 1 {
        printf "%-20s %7.2f s, of which %6.3f ms of CPU a case\n", $1, $4, ($5 + $6) * 1000 / count
        cpu[NR] = $5 + $6
    }
    END { printf "beyond xargs, the harness adds %.3f ms of CPU a command\n", (cpu[3] - cpu[2]) * 1000 / count }' times.csv

if [ -x /usr/bin/time ]; then
    for suite in commands programs; do
        /usr/bin/time -f "peak memory of any one process, on $suite: %M KiB" \
            "$fusecheck" -C $suite run -j2 >/dev/null
    done
fi
