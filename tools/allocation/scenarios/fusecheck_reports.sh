# shellcheck shell=bash disable=SC2154
# fusecheck reads results and writes every report. Each must be whole, or not be there.

source tools/allocation/suite.sh

report_options() {
    options=(--baseline "$work/base.json" --json "$1/json" --junit "$1/xml" --markdown "$1/md"
        --html "$1/html")
}

scenario_prepare() {
    make_suite
    "$BUILD_DIR/bin/fusecheck" -C "$suite" run edited --json "$work/base.json" >/dev/null || true
    "$BUILD_DIR/bin/fusecheck" -C "$suite" run --json "$work/all.json" >/dev/null || true
    report_options "$work/right"
    "$BUILD_DIR/bin/fusecheck" merge "$work/all.json" "${options[@]}" >/dev/null || true
    report_options "$suite/reports"
}

scenario_reset() {
    rm -rf "$suite/reports"
}

scenario_run() {
    failing_fusecheck merge "$work/all.json" "${options[@]}"
}

scenario_check() {
    local report
    for report in "$suite"/reports/*; do
        if [[ -e $report ]] && ! grep -q 'Graphviz did not draw' "$report"; then
            cmp "$report" "$work/right/${report##*/}" || return
        fi
    done
    check_nothing_is_left
}
