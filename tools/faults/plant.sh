#!/bin/bash
# Tests the tests: plants each fault of faults.txt in a copy of the tree, and fails unless
# `make check` catches every one.
#   plant.sh FOLDER [REGEX]   works in FOLDER, on the faults whose description matches
#   plant.sh --verify         only checks that each fault still fits the source
set -euo pipefail

list=$PWD/tools/faults/faults.txt
planted=0
missed=0

# Calls a function for each fault, with $fault, $file, $old, $new and $try set.
each_fault() {
    while read -r -u 3 key value; do
        case $key in
        fault) fault=$value ;;
        in) file=$value ;;
        -) old=$value ;;
        +) new=$value ;;
        try)
            try=$value
            "$1"
            ;;
        esac
    done 3<"$list"
}

verify() {
    if [ "$(grep -cF -- "$old" "$file")" != 1 ]; then
        echo "$list: '$fault' needs exactly one line of $file to hold: $old" >&2
        exit 2
    fi
}

quiet_make() {
    make -j"$(nproc)" BUILD=build WERROR= TEST_SECONDS=120 "$@" >>check.log 2>&1
}

# Everything here is a part of `make check`, so if this fails, that does.
run_likely_tests() {
    if [[ $try == cases/* ]]; then
        quiet_make check CASES="$try"
        return
    fi
    local test targets=()
    for test in "$try".c "$try"/*_test.c; do
        if [ -e "$test" ]; then
            targets+=("build/test/${test%.c}.run")
        fi
    done
    quiet_make "${targets[@]}"
}

# The name of a case or a unit test, or the target of a test that crashed.
first_failure() {
    sed -n -E 's/^(FAIL|ERROR|\[  FAILED  \]) +([a-z][^ :]*)$/\2/p
        s/^make.*\*\*\* \[.*: (.*)\].*/\1/p' check.log | sed -n 1p
}

plant() {
    [[ $fault =~ $pattern ]] || return 0
    local source verdict
    source=$(<"$file")
    printf '%s\n' "${source/"$old"/"$new"}" >"$file"
    : >check.log
    if ! quiet_make all; then
        echo "'$fault' does not build; see $PWD/check.log" >&2
        exit 2
    elif ! run_likely_tests || ! quiet_make check; then
        verdict="caught by $(first_failure)"
    else
        verdict=MISSED
        missed=$((missed + 1))
    fi
    printf '%s\n' "$source" >"$file"
    planted=$((planted + 1))
    printf '%-64s %s\n' "$fault" "$verdict"
}

each_fault verify
if [ "$1" = --verify ]; then
    exit 0
fi

pattern=${2:-.}
rm -rf "$1"
mkdir -p "$1"
tar -c --exclude=./build --exclude=./.git . | tar -x -C "$1"
cd "$1"
export FUSEC_CACHE_DIR=$PWD/build/kernel-cache

# A tree that fails anyway would seem to catch everything.
if ! quiet_make check; then
    echo "\`make check\` fails with no fault planted; see $PWD/check.log" >&2
    exit 2
fi
each_fault plant
echo "$((planted - missed)) of $planted faults caught"
[ "$planted" -gt 0 ] && [ "$missed" -eq 0 ]
