#!/bin/bash
# Runs a scenario again and again, and makes a different allocation fail each time.
#
#   BUILD_DIR=build tools/allocation/sweep.sh SCENARIO [SAMPLES]
#
# Each run must either end as a run without a failure does, with the same status and output, or say
# on standard error that memory ran out, and end with another status than 0. None may die of a
# signal or hang. Every allocation gets two runs: in one it alone fails, and in the other all later
# ones fail too. SAMPLES narrows this to about so many allocations, evenly spaced, and the first and
# last that each calling instruction makes.
#
# A scenario is a Bash file, and may keep files in the folder $work. It defines these functions:
#   scenario_run      calls `failing PROGRAM ARGUMENT...` once, and returns its status. What it
#                     prints must not vary from run to run
#   scenario_prepare  (optional) runs once, before all else
#   scenario_reset    (optional) runs before each run
#   scenario_check    (optional) runs after each run. If it finds damage, it says what and fails
set -euo pipefail

scenario=$1
samples=${2:-}
BUILD_DIR=$(realpath "${BUILD_DIR:-build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Programs and the C library have their own words for it. The dynamic loader often gives no cause.
out_of_memory='MemoryError|(out of|not enough|allocate) memory|cannot (open|create) shared object'
seconds_a_run=20

failing() {
    timeout --kill-after=1 "$seconds_a_run" \
        env LD_PRELOAD="$BUILD_DIR/allocation/failing_allocator.so" \
        "$allocator_setting" "$@"
}

scenario_prepare() { :; }
scenario_reset() { :; }
scenario_check() { :; }
# shellcheck source=/dev/null
source "$scenario"

# Sets status, output and errors.
run_with() {
    allocator_setting=$1
    status=0
    scenario_reset
    scenario_run >"$work/.output" 2>"$work/.errors" || status=$?
    IFS= read -r -d '' output <"$work/.output" || true
    IFS= read -r -d '' errors <"$work/.errors" || true
}

chosen_allocations() {
    awk -v samples="$samples" '
        !($1 in last) { chosen[NR] = 1 }
        { last[$1] = NR }
        END {
            for (caller in last) chosen[last[caller]] = 1
            stride = samples ? int(NR / samples) + 1 : 1
            for (n = 1; n <= NR; n++) if (n in chosen || n % stride == 0) print n
        }' "$work/.allocations"
}

# The statuses from 124 up are those of `timeout`, and of signals.
judge_run() {
    if [[ $status == "$right_status" && $output == "$right_output" ]]; then
        recovered=$((recovered + 1))
    elif ((status > 0 && status < 124)) && [[ $errors =~ $out_of_memory ]]; then
        refused=$((refused + 1))
    else
        printf 'status %d, and\n%s%s' "$status" "$output" "$errors"
        return 1
    fi
    scenario_check
}

scenario_prepare
run_with ALLOCATION_LOG="$work/.allocations"
right_status=$status
right_output=$output
if [[ ! -s $work/.allocations || -z $output ]] || ((status >= 124)) || ! scenario_check; then
    printf '%s does not work even with enough memory:\n%s%s' "$scenario" "$output" "$errors" >&2
    exit 1
fi

recovered=0
refused=0
faults=0
for number in $(chosen_allocations); do
    for failure in "$number" "$number+"; do
        run_with FAIL_ALLOCATION="$failure"
        if ! judge_run >"$work/.verdict" 2>&1; then
            echo "$scenario: FAIL_ALLOCATION=$failure: $(<"$work/.verdict")" >&2
            faults=$((faults + 1))
        fi
    done
done

echo "$scenario: $(wc -l <"$work/.allocations") allocations;" \
    "$refused runs ran out of memory, $recovered recovered, $faults went wrong"
((faults == 0 && refused > 0))
