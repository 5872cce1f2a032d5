#!/bin/bash
# check.sh BUILD TEST...: runs all that starts a thread, from a build with ThreadSanitizer.
#
# Reports go to files, so that one from a driver or any other child cannot be missed.
set -euo pipefail

bin=$(realpath "$1")/bin
shift
work=$(mktemp -d)
trap 'finish $?' EXIT

finish() {
    local status=$1
    if compgen -G "$work/report.*" >/dev/null; then
        cat "$work"/report.* >&2
        status=1
    fi
    rm -rf "$work"
    exit "$status"
}

# step DESCRIPTION COMMAND...
step() {
    echo "  tsan  $1"
    "${@:2}" >"$work/output" 2>&1 || {
        cat "$work/output" >&2
        return 1
    }
}

# Kernels are instrumented too, which shows two threads whose boxes overlap.
instrument_kernels() {
    printf '#!/bin/sh\nexec %s -fsanitize=thread "$@"\n' "${CC:-cc}" >"$work/cc"
    chmod +x "$work/cc"
    export FUSEC_CC=$work/cc
}

# SIGINT reaches the harness while its workers wait for their drivers.
interrupt_a_run() {
    local suite=$work/suite status=0
    mkdir -p "$suite/cases"
    for name in a b c d; do
        printf 'program: |\n  while True:\n      pass\ngolden: false\n' >"$suite/cases/$name.yaml"
    done
    timeout --foreground --preserve-status --signal=INT 1 \
        "$bin/fusecheck" run -C "$suite" --jobs 4 || status=$?
    ((status == 130))
}

export TSAN_OPTIONS="log_path=$work/report atexit_sleep_ms=0"
export FUSEC_CACHE_DIR=$work/cache
export OMP_NUM_THREADS=4

for test in "$@"; do
    step "${test##*/}" "$test"
done
step "fusecheck run, with four workers" "$bin/fusecheck" run --jobs 4 \
    --json "$work/results.json" --html "$work/results.html" cases/guards cases/breaks
step "fusecheck run, interrupted" interrupt_a_run
step "fusecheck bench" "$bin/fusecheck" bench --seconds 0.01 --rounds 1 cases/bench/tiny_chain.yaml
instrument_kernels
step "fusec, on every schedule" "$bin/fusec" tools/threads/schedules.py
