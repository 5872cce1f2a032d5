#!/bin/bash
# Measures how often `fusecheck compare --max-slowdown 2.5%` is right: on a command against itself,
# and against the same command with 5% more to do.
#   compare_rates.sh FUSECHECK KNOWN_LOAD RUNS KIND...
set -euo pipefail

fusecheck=$1
load=$2
runs=$3
shift 3

# Prints how many runs ended in each way.
row() {
    local label=$1 old=$2 new=$3
    local endings=(0 0 0 0) start=$SECONDS status
    for ((run = 0; run < runs; run++)); do
        status=0
        "$fusecheck" compare --max-slowdown 2.5% "$old" "$new" >/dev/null || status=$?
        if [ "$status" -eq 2 ] || [ "$status" -gt 3 ]; then
            exit "$status"
        fi
        endings[status]=$((endings[status] + 1))
    done
    printf '%-20s %7d %7d %13d %8d\n' "$label" "${endings[0]}" "${endings[1]}" "${endings[3]}" \
        $((SECONDS - start))
}

printf '%-20s %7s %7s %13s %8s\n' command passed failed inconclusive seconds
for kind in "$@"; do
    row "$kind, itself" "$load $kind 100" "$load $kind 100"
    row "$kind, 5% more" "$load $kind 100" "$load $kind 105"
done
