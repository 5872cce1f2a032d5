#!/bin/bash
# harness_growth.sh BIN: the CPU time and memory of fusecheck at a usual size, and at ten times that, in
# each way that a suite can be large. Prints the table in docs/limits.md.
set -euo pipefail
fusecheck=$(realpath "$1/fusecheck")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

program() {
    printf '%s\n' 'program: |' '  import torch' '  f = torch.compile(lambda x: x * 2 + 1)'
}

# Each of these makes cases/ for the size in $1.
cases() {
    for n in $(seq "$1"); do
        echo "command: echo $n" >"cases/$n.yaml"
    done
}

variants() {
    echo -e "command: echo {N}\nmatrix: {N: [$(seq -s, "$1")]}" >cases/a.yaml
}

calls() {
    { program && echo -e 'inputs: {x: {shape: [8]}}\ncalls:' && printf -- '- f(x)%.0s\n' $(seq "$1"); } \
        >cases/a.yaml
}

values() {
    { program && echo -e "inputs: {x: {values: [$(seq -s, "$1")]}}\ncalls: [f(x)]"; } >cases/a.yaml
}

elements() {
    { program && echo -e "inputs: {x: {shape: [$1]}}\ncalls: [f(x)]"; } >cases/a.yaml
}

lines() {
    echo "command: seq $1" >cases/a.yaml
}

measure() {
    rm -rf "$work/suite"
    mkdir -p "$work/suite/cases"
    cd "$work/suite"
    "$1" "$2"
    "$fusecheck" update >/dev/null
    for _ in 1 2 3; do
        /usr/bin/time -f '%U %S %M' "$fusecheck" run -j2 --json results.json 2>&1 >/dev/null
    done | awk -v size="$2" '
        NR == 1 || $1 + $2 < best { best = $1 + $2; memory = $3 }
        END { printf " %d: %.2f s, %.0f MB |", size, best, memory / 1000 }'
}

row() {
    echo "| $3 |$(measure "$1" "$2")$(measure "$1" $(($2 * 10)))"
}

printf '%s\n' '| what grows | usual | ten times that |' '| --- | --- | --- |'
row cases 500 'command cases'
row variants 400 'variants of one case'
row calls 1000 'calls in one case'
row values 50000 'numbers in one case file'
row elements 1000000 'elements of an input'
row lines 100000 'lines of a golden'
