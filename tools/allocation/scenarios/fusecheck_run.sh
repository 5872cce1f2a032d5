# shellcheck shell=bash disable=SC2154
# fusecheck judges a suite with a broken expectation, an edited golden and an orphan.

source tools/allocation/suite.sh

scenario_prepare() {
    make_suite
}

scenario_reset() {
    rm -rf "$suite/.fusecheck"
}

scenario_run() {
    failing_fusecheck run -j1 --filter '.'
}

scenario_check() {
    check_nothing_is_left
}
