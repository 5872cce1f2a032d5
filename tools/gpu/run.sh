#!/bin/sh
# Tests and times fusec on this host's GPU, in under ten minutes. It needs the NVIDIA driver and
# toolkit, and uses compute-sanitizer and PyTorch if they are there.
#   run.sh [FOLDER]    leaves a log for each step in FOLDER; the default is ./results
# With FUSEC_CUDA=emulate it rehearses the same steps without a GPU, and prints no times.
set -eu

# The checks run together, and then each race alone.
CHECK_SECONDS=270
RACE_SECONDS=95

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-results}"
results=$(realpath "${1:-results}")
summary=$results/summary.txt

export FUSEC_CUDA="${FUSEC_CUDA:-gpu}"
export FUSEC_CACHE_DIR="${FUSEC_CACHE_DIR:-$results/cache}"
export FUSECHECK_PYTHON="${FUSECHECK_PYTHON:-python3}"
export PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib"
export PYTHONPATH="$here/share/fusecheck"
: >"$summary"

note() {
    echo "$1" | tee -a "$summary"
}

# step NAME SECONDS COMMAND...
step() {
    name=$1
    seconds=$2
    shift 2
    if timeout --kill-after=1 "$seconds" "$@" >"$results/$name.log" 2>&1; then
        note "$name: passed"
    else
        note "$name: FAILED with status $? (124 is a timeout); see $results/$name.log"
    fi
}

check() {
    name=$1
    shift
    step "$name" $CHECK_SECONDS "$@" &
}

small="ROWS=256 CALLS=1 TIMED=False"

# defined NAME=VALUE...: as fusec's options
defined() {
    printf -- '-D %s ' "$@"
}

if [ "$FUSEC_CUDA" = gpu ]; then
    step card 5 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
    note "$(cat "$results/card.log")"
    device=cuda backend=fusec:compile_graph peer=inductor sizes=TIMED=True backend_tests=Test
else
    note "emulated: nothing below ran on a GPU"
    export CUDA_VISIBLE_DEVICES=
    device=cpu backend=fusec.emulation:compile_graph peer=eager sizes=$small backend_tests=StreamTest
    CHECK_SECONDS=900
    RACE_SECONDS=900
fi

has_torch=yes
if ! timeout 20 "$FUSECHECK_PYTHON" -c "import torch; torch.ones(1, device='$device')" \
    >"$results/import.log" 2>&1; then
    has_torch=
    note "PyTorch: skipped, since $FUSECHECK_PYTHON lacks one that works on $device; see $results/import.log"
fi

check cases "$here/bin/fusecheck" -C "$here" run -j2 --filter '^cuda/|device=cuda'
check device "$here/bin/device_test"
check kernels env RANDOM_BATCHES=1 "$here/bin/kernels_test"
if [ "$FUSEC_CUDA" = gpu ] && command -v compute-sanitizer >/dev/null; then
    for tool in memcheck racecheck synccheck; do
        # shellcheck disable=SC2046,SC2086 # one word an argument
        check $tool env FUSEC_CUDA_EXACT_SIZES=1 compute-sanitizer --tool $tool --error-exitcode 1 \
            "$here/bin/fusec" $(defined $small) "$here/bandwidth.py"
    done
else
    note "compute-sanitizer: skipped, for want of it or of a GPU"
fi
if [ "$has_torch" ]; then
    check backend env FUSEC_CUDA_ALSO_COMPILE=80,90 FUSEC_CUDA_REPORT="$results/ptxas.txt" \
        "$FUSECHECK_PYTHON" -m unittest discover -s "$here/tests" -p gpu_test.py -k $backend_tests -v
    check inductor-cases "$here/bin/fusecheck" -C "$here/models" run -j1 --driver torch
    check backend-timing "$here/bin/fusecheck" -C "$here/models" bench --backend fusec \
        --rounds 1 --filter "device=$device"
fi
wait

# shellcheck disable=SC2046,SC2086 # one word an argument
step race-script $RACE_SECONDS "$here/bin/fusec" $(defined $sizes) "$here/bandwidth.py"
if [ "$has_torch" ]; then
    step registers 5 "$here/registers.sh" "$results/ptxas.txt"
    # shellcheck disable=SC2086 # one word an argument
    step race-backend $RACE_SECONDS "$FUSECHECK_PYTHON" "$here/race.py" $backend $sizes "DEVICE='$device'"
    # shellcheck disable=SC2086
    step race-$peer $RACE_SECONDS "$FUSECHECK_PYTHON" "$here/race.py" $peer $sizes "DEVICE='$device'"
fi

tail -v -n +1 "$results"/race-*.log "$summary"
! grep -q FAILED "$summary"
