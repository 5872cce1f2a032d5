#!/bin/bash
# What docs/limits.md promises of fusec as a process: its cache, its signals and its memory limits.
#
#   BUILD_DIR=build compiler/cli/tests/faults.sh [TEST...]
#
# Each test_ function runs in a new folder, with a cache and a TMPDIR of its own. The latter must be
# empty at the end. With SANITIZED set, tests that limit the address space do nothing.
# shellcheck disable=SC2317
set -euo pipefail

PATH=$(realpath "$BUILD_DIR")/bin:$PATH
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
unset FUSEC_CC FUSEC_LOGS FUSEC_DUMP FUSEC_DISABLE FUSEC_CACHE_MEGABYTES

# ---- Helpers ----

write_program() {
    printf '%s\n' 'import torch' "$@" >program.py
}

write_compiling_program() {
    write_program 'print(torch.compile(lambda x: x * x)(torch.arange(3)).tolist())'
}

# expect STATUS TEXT COMMAND...
expect() {
    local status=0 output
    output=$(timeout --kill-after=1 60 "${@:3}" 2>&1) || status=$?
    if [[ $status != "$1" || $output != *"$2"* ]]; then
        printf 'wanted status %s and "%s" from %s\ngot status %s and: %.2000s\n' \
            "$1" "$2" "${*:3}" "$status" "$output"
        return 1
    fi
}

# expect_squares [COMMAND...]: runs the compiling program, perhaps by way of a command.
expect_squares() {
    expect 0 '[0, 1, 4]' "$@" fusec program.py
}

# use_compiler LINE...: a script that runs the lines, and then the real compiler.
use_compiler() {
    printf '%s\n' '#!/bin/sh' 'echo >>builds' "$@" 'exec cc "$@"' >compiler
    chmod +x compiler
    : >builds
    export FUSEC_CC=$PWD/compiler
}

expect_builds() {
    expect 0 "$1 builds" wc -l builds
}

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline))
        sleep 0.01
    done
}

# ---- The kernel cache ----

test_a_damaged_entry_is_built_again() {
    write_compiling_program
    use_compiler
    expect_squares
    local entries=("$FUSEC_CACHE_DIR"/*)
    truncate --size=1000 "${entries[0]}"
    expect_squares
    printf 'damage' | dd of="${entries[0]}" bs=1 seek=4100 conv=notrunc status=none
    expect_squares
    expect_squares
    expect_builds 3
}

test_runs_share_a_cache() {
    write_compiling_program
    # No compiler starts before all four runs have missed.
    # shellcheck disable=SC2016
    use_compiler 'until [ "$(wc -l <builds)" -ge 4 ]; do sleep 0.01; done'
    local runs=() run
    for run in 1 2 3 4; do
        expect_squares &
        runs+=($!)
    done
    for run in "${runs[@]}"; do
        wait "$run"
    done
    expect_squares
    expect_builds 4
    [[ $(find "$FUSEC_CACHE_DIR" -type f | wc -l) == 1 ]]
}

test_the_cache_is_private() {
    write_compiling_program
    use_compiler
    umask 0
    expect_squares
    expect 0 $'700\n600' stat --format=%a "$FUSEC_CACHE_DIR" "$FUSEC_CACHE_DIR"/*
    chmod g+w "$FUSEC_CACHE_DIR"/*
    expect_squares
    expect_builds 2
}

test_a_cache_that_cannot_be_written_only_costs_time() {
    local obeying_modes=()
    if ((EUID == 0)); then
        obeying_modes=(setpriv --bounding-set=-dac_override)
    fi
    write_compiling_program
    use_compiler
    expect_squares
    chmod -R a-w "$FUSEC_CACHE_DIR"
    expect_squares "${obeying_modes[@]}"
    expect_builds 1
    write_program 'print(torch.compile(lambda x: x**x * x)(torch.arange(3)).clamp(max=4).tolist())'
    expect_squares "${obeying_modes[@]}"
    expect_squares env FUSEC_CACHE_DIR=program.py/cache
    expect_squares env -u FUSEC_CACHE_DIR -u XDG_CACHE_HOME -u HOME
    expect_builds 4
}

test_a_compiler_at_fault_is_named() {
    write_compiling_program
    expect 1 'cannot run no-such-cc' env FUSEC_CC=no-such-cc fusec program.py
    expect 0 '[0, 1, 4]' env FUSEC_CC=no-such-cc fusec --eager program.py
    use_compiler 'kill -KILL $$'
    expect 1 "compiler' failed on kernels with signal 9" fusec program.py
    [[ ! -e $FUSEC_CACHE_DIR ]]
}

# The linker is held up, as that is when the compiler has temporary files.
test_an_interrupt_leaves_no_child_and_no_file() {
    write_compiling_program
    printf '%s\n' '#!/bin/sh' 'echo $$ >linker' 'exec sleep 60' >ld
    chmod +x ld
    COMPILER_PATH=$PWD setsid env --default-signal=INT fusec program.py &
    local group=$! status=0
    await test -s linker
    [[ -n $(ls -A "$TMPDIR") ]]
    kill -INT -- "-$group"
    wait "$group" || status=$?
    [[ $status == 130 ]]
    await has_ended "$(<linker)"
    await is_empty "$TMPDIR"
    [[ ! -e $FUSEC_CACHE_DIR ]]
}

# ---- Names ----

test_no_name_reaches_generated_code() {
    local path='a "b" */ ??/ 日本\/ü.py'
    write_compiling_program
    use_compiler
    expect_squares
    mkdir -p "${path%/*}"
    printf '%s\n' 'import torch' 'def größe(int):' '    return int * int  # */ "' \
        'print(torch.compile(größe)(torch.arange(3)).tolist())' >"$path"
    expect 0 '[0, 1, 4]' fusec "$path"
    expect_builds 1
}

# ---- Memory ----

# expect_within MEBIBYTES STATUS TEXT LINE...
expect_within() {
    write_program "${@:4}"
    if [[ -z ${SANITIZED:-} ]]; then
        expect "$2" "$3" prlimit --as=$(($1 << 20)) fusec program.py
    fi
}

test_limits_refuse_before_they_use_memory() {
    expect_within 64 1 "can't allocate memory" 'torch.zeros(10**10)'
    expect_within 64 1 'limit of 2**40 elements' 'torch.zeros(2**21, 2**20)'
    expect_within 64 1 'at most 67108864 items' 'torch.tensor([[0.0] * 10**5] * 10**5)'
    expect_within 64 1 'at most 67108864 items' 'list(range(10**10))'
    expect_within 64 1 'limit of 2**26' 'torch.zeros(1).expand(10**9).tolist()'
    expect_within 64 1 'over the limit of 16777216' 'torch.zeros(1).expand(10**9).unbind()'
    expect_within 64 1 'more than 1000000 pieces' \
        'torch.compile(torch.unbind, fullgraph=True)(torch.zeros(1).expand(10**7))'
    expect_within 64 1 'RecursionError' 'f = torch.compile(lambda n: f(n + 1))' 'f(0)'
    expect_within 64 1 'MemoryError' 'rows = []' 'while True: rows.append([0])'
}

test_a_large_program_is_refused_unread() {
    truncate --size=65M large.py
    expect 2 'large.py is larger than the limit' fusec large.py
}

test_matrix_products_under_a_memory_limit() {
    export OMP_NUM_THREADS=4
    expect_within 100 0 '216000000.0' 'x = torch.ones(600, 600); print((x @ x).sum().item())'
}

# ---- Running ----

# An orphan may stay a zombie, if nothing collects it.
has_ended() {
    ! grep --quiet --no-messages '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"
}

is_empty() {
    [[ -z $(ls -A "$1") ]]
}

run_test() (
    set -e
    mkdir -p "$work/$1/tmp"
    cd "$work/$1"
    export FUSEC_CACHE_DIR=$PWD/cache TMPDIR=$PWD/tmp
    "$1"
    is_empty "$TMPDIR"
)

tests=("$@")
if (($# == 0)); then
    mapfile -t tests < <(compgen -A function test_)
fi
failures=0
# A test that ran as a condition would not stop at its first failing command.
set +e
for test in "${tests[@]}"; do
    run_test "$test"
    status=$?
    if ((status != 0)); then
        echo "$0: $test failed" >&2
        failures=$((failures + 1))
    fi
done
echo "$0: $((${#tests[@]} - failures)) of ${#tests[@]} passed"
((failures == 0))
