#!/bin/bash
# The GitHub Action's main step: runs the suite, gates it and records it, as action.yml describes.
# Every part runs whatever the one before found, and the status is that of the first that failed.
set -euo pipefail

reports=$RUNNER_TEMP/fusecheck/reports
mkdir -p "$reports"
echo "reports=$reports" >>"$GITHUB_OUTPUT"

# Inductor's objects are for one kind of processor, and runners come in several.
processor=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo | cksum | cut -d' ' -f1)
export TORCHINDUCTOR_CACHE_DIR=${TORCHINDUCTOR_CACHE_DIR:-$RUNNER_TEMP/fusecheck/caches/inductor-$processor}
export FUSEC_CACHE_DIR=${FUSEC_CACHE_DIR:-$RUNNER_TEMP/fusecheck/caches/fusec}

status=0

fusecheck() {
    "$FUSECHECK_PYTHON" -m fusecheck -C "$SUITE" "$@"
}

attempt() {
    local own=0
    "$@" || own=$?
    status=$((status ? status : own))
}

# report TITLE COMMAND [OPTION...]
report() {
    local title=$1 name=$reports/$2
    shift
    attempt fusecheck "$@" ${BACKEND:+--backend "$BACKEND"} --json "$name.json" \
        --junit "$name.xml" --html "$name.html" --markdown "$name.md"
    echo "# $title" >>"$GITHUB_STEP_SUMMARY"
    cat "$name.md" >>"$GITHUB_STEP_SUMMARY" ||
        echo "It could not run. The log says why." >>"$GITHUB_STEP_SUMMARY"
}

# actions/checkout fetches one commit by default.
# shellcheck disable=SC2317 # it is called through `attempt`
fetch_history() {
    if [ "$(git -C "$SUITE" rev-parse --is-shallow-repository)" = true ]; then
        git -C "$SUITE" fetch --quiet --no-tags --unshallow origin \
            "$(git -C "$SUITE" rev-parse HEAD)" '+refs/heads/*:refs/remotes/origin/*'
    fi
}

has_benchmarks() {
    [ -n "$(fusecheck list --measured ${BACKEND:+--backend "$BACKEND"} 2>/dev/null)" ]
}

report Cases run
if [ -n "$BASE" ] && has_benchmarks; then
    attempt fetch_history
    report "Against the merge base" gate --base "$BASE..."
fi
if [ "$RECORD" = true ]; then
    attempt fetch_history
    attempt fusecheck record --remote origin ${BACKEND:+--backend "$BACKEND"}
    attempt fusecheck history --html "$reports/history.html" --json "$reports/history.json" \
        ${MAX_DRIFT:+--max-slowdown "$MAX_DRIFT"}
fi
exit "$status"
