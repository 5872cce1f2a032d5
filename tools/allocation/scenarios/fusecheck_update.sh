# shellcheck shell=bash disable=SC2154
# fusecheck updates and prunes. Each golden must be left as it was, or as it should be.

source tools/allocation/suite.sh

scenario_prepare() {
    make_suite
    cp -r "$suite/golden" "$work/old"
    "$BUILD_DIR/bin/fusecheck" -C "$suite" update --prune >/dev/null || true
    cp -r "$suite/golden" "$work/new"
}

scenario_reset() {
    rm -rf "$suite/golden"
    cp -r "$work/old" "$suite/golden"
}

scenario_run() {
    failing_fusecheck update -j1 --prune
}

scenario_check() {
    if ! diff -rq -x orphan.log "$suite/golden" "$work/old" >/dev/null; then
        diff -r -x orphan.log "$suite/golden" "$work/new" || return
    fi
    check_nothing_is_left
}
