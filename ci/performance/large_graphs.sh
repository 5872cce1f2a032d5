#!/bin/sh
# large_graphs.sh FUSEC N: runs each graph of cases/scaling at size N on an empty kernel cache, and
# prints what fusion cost for each node, and the time and memory of the whole run.
set -eu
fusec=$1
size=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

calls() {
    cat <<'ROWS'
chain chain(x)
diamond diamond(x)
fan_out fan_out(x)
ladder ladder(x, weight)
optimizer descend(torch.tensor(0.05))
reductions reductions(x)
training gradients(x, weight)
ROWS
}

printf '%-12s %9s %8s %15s %10s %8s\n' graph nodes groups 'fuse, us a node' 'whole, s' 'peak MB'
calls | while read -r name call; do
    script=$work/$name.py
    cp "cases/scaling/$name.py" "$script"
    printf '%s\n' 'x = torch.randn(4, 6)' 'weight = torch.randn(6, 6)' "$call" >>"$script"
    FUSEC_CACHE_DIR=$work/$name FUSEC_TRACE=$work/trace.json \
        /usr/bin/time -o "$work/usage" -f '%e %M' "$fusec" -D "N=$size" "$script" >/dev/null
    awk -v name="$name" -v usage="$(cat "$work/usage")" '
        function field(key) {
            match($0, "\"" key "\": [0-9.e+]+")
            return substr($0, RSTART + length(key) + 4, RLENGTH - length(key) - 4)
        }
        /"name": "fuse"/ && /"ph": "B"/ { spent -= field("ts") }
        /"name": "fuse"/ && /"ph": "E"/ {
            spent += field("ts")
            nodes += field("nodes_before")
            groups += field("nodes_after")
        }
        END {
            split(usage, used, " ")
            printf "%-12s %9d %8d %15.2f %10.2f %8d\n", name, nodes, groups, spent / nodes, used[1], used[2] / 1024
        }' "$work/trace.json"
done
