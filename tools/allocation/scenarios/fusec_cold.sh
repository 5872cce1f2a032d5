# shellcheck shell=bash disable=SC2154
# fusec compiles a kernel into an empty cache. It must store the right entry, whole, or none.

export FUSEC_CACHE_DIR=$work/cache

scenario_prepare() {
    cat >"$work/program.py" <<'PROGRAM'
import torch
print(torch.compile(torch.neg)(torch.arange(3)).tolist())
PROGRAM
    FUSEC_CACHE_DIR=$work/right_cache "$BUILD_DIR/bin/fusec" "$work/program.py" >/dev/null
}

scenario_reset() {
    rm -rf "$FUSEC_CACHE_DIR"
}

scenario_run() {
    failing "$BUILD_DIR/bin/fusec" "$work/program.py"
}

scenario_check() {
    local entry
    for entry in "$FUSEC_CACHE_DIR"/*; do
        if [[ -e $entry ]]; then
            cmp "$entry" "$work/right_cache/${entry##*/}" || return
        fi
    done
}
