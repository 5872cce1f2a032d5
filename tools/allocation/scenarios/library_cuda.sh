# shellcheck shell=bash disable=SC2154
# The same host as in library.sh, on the CUDA emulator.

export FUSEC_CACHE_DIR=$work/cache
export FUSEC_CUDA=emulate

scenario_prepare() {
    "$BUILD_DIR/allocation/library_host" cuda >/dev/null
}

scenario_run() {
    failing "$BUILD_DIR/allocation/library_host" cuda
}
