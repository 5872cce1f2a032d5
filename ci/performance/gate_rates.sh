#!/bin/sh
# gate_rates.sh FUSECHECK RUNS: counts the verdicts of `gate` on a transformer block under Inductor,
# against itself and against 10% more work. The work is one more call in ten, which no count shows.
set -eu
fusecheck=$(realpath "$1")
runs=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir cases

cat >block.py <<'END'
import torch

CALLS = 10
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, 0, "gelu", batch_first=True, norm_first=True)
compiled = torch.compile(layer.requires_grad_(False))


def run(x):
    return [compiled(x) for _ in range(CALLS)][-1]
END
cat >cases/block.yaml <<'END'
program: from block import run
inputs: {x: {shape: [1, 96, 256]}}
calls: [run(x)]
golden: false
bench: {max_slowdown: 5%}
END
git init --quiet
git add .
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message 'A block'
"$fusecheck" run --driver torch >/dev/null

# Prints a line for each run: its status, its seconds and its timing.
gate_often() {
    for _ in $(seq "$runs"); do
        started=$(date +%s)
        status=0
        "$fusecheck" gate --driver torch --base HEAD >"$work/.git/output" 2>&1 || status=$?
        echo "$status $(($(date +%s) - started)) s $(grep -m1 ' pairs)' "$work/.git/output")"
        [ "$status" -eq 0 ] || cat "$work/.git/output" >>"$work/.git/others"
    done
}

count() {
    gate_often | awk -v against="$1" '
        { print; fflush(); runs[$1]++; sum += $2; most = $2 > most ? $2 : most }
        END {
            printf "%s: %d passed, %d failed, %d undecided, %d errors; %d s a run, %d at most\n",
                against, runs[0], runs[1], runs[3], runs[2], sum / NR, most
        }'
}

count "against itself"
[ ! -e .git/others ] || cat .git/others
sed -i 's/^CALLS = 10/CALLS = 11/' block.py
count "against 10% more"
