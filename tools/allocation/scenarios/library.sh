# shellcheck shell=bash disable=SC2154
# A host compiles and runs a graph through libfusec, which must return an error and never exit.

export FUSEC_CACHE_DIR=$work/cache

scenario_prepare() {
    "$BUILD_DIR/allocation/library_host" >/dev/null
}

scenario_run() {
    failing "$BUILD_DIR/allocation/library_host"
}
