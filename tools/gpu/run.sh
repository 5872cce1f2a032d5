#!/bin/sh
# Tests and times fusec on this host's GPU, in at most eight minutes. It needs the NVIDIA driver and
# toolkit, and uses compute-sanitizer and PyTorch if they are there.
#   run.sh [FOLDER]    leaves a log for each step in FOLDER; the default is ./results
# With FUSEC_CUDA=emulate it rehearses the same steps without a GPU, and times nothing.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
results=${1:-results}
mkdir -p "$results"

export FUSEC_CUDA="${FUSEC_CUDA:-gpu}"
export FUSEC_CACHE_DIR="${FUSEC_CACHE_DIR:-$(realpath "$results")/cache}"
export PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"
libraries=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
python=${FUSECHECK_PYTHON:-python3}
status=0
: >"$results/summary.txt"

note() {
    echo "$1" | tee -a "$results/summary.txt"
}

# step NAME SECONDS COMMAND...; the limits of all steps add up to 470 seconds.
step() {
    name=$1
    seconds=$2
    shift 2
    if timeout --kill-after=1 "$seconds" "$@" >"$results/$name.log" 2>&1; then
        note "$name: passed"
    else
        note "$name: FAILED with status $? (124 is a timeout); see $results/$name.log"
        status=1
    fi
}

bundled() {
    name=$1
    seconds=$2
    shift 2
    step "$name" "$seconds" env LD_LIBRARY_PATH="$libraries" "$@"
}

untimed="-D ROWS=256 -D CALLS=1 -D TIMED=False"

# shellcheck disable=SC2086 # one word an argument
sanitize() {
    bundled "$1" 40 FUSEC_CUDA_EXACT_SIZES=1 compute-sanitizer --tool "$1" --error-exitcode 1 \
        "$here/bin/fusec" $untimed "$here/bandwidth.py"
}

if [ "$FUSEC_CUDA" = gpu ]; then
    step card 5 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
    note "$(cat "$results/card.log")"
    bundled fusec 50 "$here/bin/fusec" "$here/bandwidth.py"
else
    note "emulated: nothing below ran on a GPU"
    # shellcheck disable=SC2086 # one word an argument
    bundled fusec 50 "$here/bin/fusec" $untimed "$here/bandwidth.py"
fi
bundled cases 70 "$here/bin/fusecheck" -C "$here" run --filter '^cuda/|device=cuda'
bundled device 20 "$here/bin/device_test"
bundled kernels 110 RANDOM_BATCHES=1 "$here/bin/kernels_test"

if [ "$FUSEC_CUDA" = gpu ] && command -v compute-sanitizer >/dev/null; then
    sanitize memcheck
    sanitize racecheck
    sanitize synccheck
else
    note "compute-sanitizer: skipped, for want of it or of a GPU"
fi
if [ "$FUSEC_CUDA" = gpu ] &&
    timeout 15 "$python" -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    step torch 80 "$python" "$here/bandwidth.py"
    printf '\ntorch.compile\n' && cat "$results/torch.log"
else
    note "torch.compile: skipped, for want of it or of a GPU"
fi

printf '\nfusec\n' && cat "$results/fusec.log"
printf '\n' && cat "$results/summary.txt"
exit $status
