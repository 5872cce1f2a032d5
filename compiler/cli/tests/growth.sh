#!/bin/bash
# growth.sh FUSEC [SHAPE...]: runs programs of several shapes at a large size and at ten times that,
# and prints their processor time and peak memory, with every kernel already in the cache.
# shellcheck disable=SC2317
set -euo pipefail

fusec=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export FUSEC_CACHE_DIR=$work/cache

# numbered COUNT LINE: the line COUNT times, with its number in place of each &.
numbered() {
    seq "$1" | sed "s/.*/$2/"
}

# Each shape_ function prints a program of size $1, which may use the tensor x.
shape_globals() {
    numbered "$1" 'v& = & + 1'
}

shape_locals() {
    echo 'def f():'
    numbered "$1" '    v& = & + 1'
    echo 'f()'
}

shape_functions() {
    numbered "$1" 'def f&(a): return a + &\nf&(1)'
}

shape_literal() {
    echo "torch.tensor([$(numbered "$1" '[&.5, 1],' | tr -d '\n')])"
}

shape_dict_keys() {
    printf '%s\n' 'd = {}' "for i in range($1): d[f'k{i}'] = i" 'sum([d[k] for k in sorted(d)])'
}

shape_tape() {
    printf '%s\n' 'y = x.requires_grad_()' "for i in range($1): y = y.sin()" 'y.sum().backward()'
}

shape_tensor_rows() {
    echo "sum(torch.ones($1, 4, requires_grad=True)).sum().backward()"
}

shape_graph_nodes() {
    printf '%s\n' 'def f(x):' "    for i in range($1): x = x.sin()" '    return x' \
        'torch.compile(f)(x)'
}

shape_graph_inputs() {
    echo "torch.compile(lambda xs: [t.sin() for t in xs])([x + i for i in range($1 // 10)])"
}

shape_graph_breaks() {
    echo 'def f(x):'
    numbered $(($1 / 10)) '    x = x.sin(); torch._dynamo.graph_break()'
    echo 'torch.compile(f)(x)'
}

shape_compiled_functions() {
    numbered $(($1 / 10)) 'def f&(x): return x.sin()\ntorch.compile(f&)(x)'
}

# measure SHAPE SIZE
measure() {
    {
        printf '%s\n' 'import torch' 'x = torch.ones(4)'
        "shape_$1" "$2"
    } >"$work/program.py"
    "$fusec" "$work/program.py"
    /usr/bin/time -f '%U %S %M' "$fusec" "$work/program.py" 2>&1 |
        awk '{ printf " %8.2f %6d", $1 + $2, $3 / 1024 }'
}

shapes=("$@")
if (($# == 0)); then
    mapfile -t shapes < <(compgen -A function shape_ | sed 's/^shape_//')
fi
size=${N:-20000}
printf '%-20s %8s %6s %8s %6s\n' "N = $size" s MB '10 N: s' MB
for shape in "${shapes[@]}"; do
    printf '%-20s' "$shape"
    measure "$shape" "$size"
    measure "$shape" $((10 * size))
    echo
done
