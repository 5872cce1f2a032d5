# shellcheck shell=bash disable=SC2154
# What the scenarios of fusecheck share: a small suite, and a way to run on it.

export FUSEC_CACHE_DIR=$work/cache TMPDIR=$work/tmp
suite=$work/suite

# Every case but `good` has something wrong with it, which a lost allocation must not hide.
make_suite() {
    mkdir -p "$suite/cases" "$TMPDIR"
    echo "scrub: [{pattern: 'to+k', replace: took}]" >"$suite/fusecheck.yaml"
    cat >"$suite/cases/good.yaml" <<'CASE'
program: |
  import torch
  f = torch.compile(lambda x: x.exp() * 2)
inputs: {x: {shape: [2], grad: true}}
calls: [f(x)]
expect: {fused: [[exp, mul]]}
CASE
    printf '%s\n' 'command: echo toook {N}' 'matrix: {N: [1, 2]}' >"$suite/cases/edited.yaml"
    "$BUILD_DIR/bin/fusecheck" -C "$suite" update >/dev/null
    sed 's/fused/apart/' "$suite/cases/good.yaml" >"$suite/cases/broken.yaml"
    printf '\xff\xfeo\0l\0d\0' >"$suite/golden/fusec/edited[N=2].log"
    echo old >"$suite/golden/fusec/orphan.log"
}

# A case that runs out of memory says so on standard output, like any other error of a case.
failing_fusecheck() {
    local status=0
    failing "$BUILD_DIR/bin/fusecheck" -C "$suite" "$@" >"$work/printed" || status=$?
    cat "$work/printed"
    cat "$work/printed" >&2
    return "$status"
}

check_nothing_is_left() {
    ! find "$TMPDIR" "$suite" -mindepth 1 \( -name '*.tmp' -o -path "$TMPDIR/*" \) | grep .
}
