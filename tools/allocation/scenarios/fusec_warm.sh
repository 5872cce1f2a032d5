# shellcheck shell=bash disable=SC2154,SC2034
# fusec trains, with every kernel in its cache.

export FUSEC_CACHE_DIR=$work/cache
program=tools/allocation/scenarios/training.py

# OpenBLAS brings this along, and it crashes if an allocation fails while it starts.
spared_libraries=libgfortran.so.5

scenario_prepare() {
    "$BUILD_DIR/bin/fusec" "$program" >/dev/null
}

scenario_run() {
    failing "$BUILD_DIR/bin/fusec" "$program"
}
