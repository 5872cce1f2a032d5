# shellcheck shell=bash disable=SC2154,SC2034
# fusec trains, with every kernel in its cache.

export FUSEC_CACHE_DIR=$work/cache
program=tools/allocation/scenarios/training.py

scenario_prepare() {
    "$BUILD_DIR/bin/fusec" "$program" >/dev/null
}

scenario_run() {
    failing "$BUILD_DIR/bin/fusec" "$program"
}
