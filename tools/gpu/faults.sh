#!/bin/sh
# faults.sh BUILD: holds fusec and fusecheck to what they must do when CUDA's libraries misbehave.
set -eu
fusecheck=$(realpath "$1/bin/fusecheck")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/cases" "$work/driver" "$work/toolkit" "$work/toolkit/lib"

# A linker script that gives each function without a body of its own the one that succeeds.
sed -n 's/^ *X([^,]*, \([a-z][A-Za-z0-9]*\), "\([_v2]*\)".*/\1\2/p' kernels/cuda/api/api.h |
    sed 's/.*/EXTERN(&) PROVIDE(& = succeed);/' >"$work/rest.ld"

# library PATH [OPTION...]
library() {
    path=$work/$1
    shift
    cc -I. -shared -fPIC "-Wl,-soname,${path##*/}" "$@" tools/gpu/faulty_libraries.c \
        "$work/rest.ld" -o "$path"
}

library driver/libcuda.so.1
for major in 12 13; do
    library "toolkit/lib/libnvrtc.so.$major" "-DNVRTC_MAJOR=$major"
    library "toolkit/lib/libnvrtc-builtins.so.$major.0"
done
cd "$work"

# write_case NAME SIZE DEVICE [FACTOR]
write_case() {
    cat >"cases/$1.yaml" <<END
program: |
  import torch
  factor = ${4:-0}
  f = torch.compile(lambda x: x * factor)
inputs: {x: {shape: [$2], device: $3}}
calls: [f(x)]
golden: false
END
}

write_case a_fatal 4096 cuda
write_case on_cpu 4 cpu
write_case on_gpu 4 cuda
write_case weights 4 cuda 'torch.ones(4, device="cuda")'

# expect RULE STATUS TEXT CASES [VARIABLE=VALUE...]
expect() {
    rule=$1 wanted=$2 text=$3 cases=$4
    shift 4
    status=0
    # shellcheck disable=SC2086 # one word a case
    env -u FUSEC_CUDA_ALSO_COMPILE FUSEC_CUDA=gpu CUDA_HOME="$work/toolkit" \
        FUSEC_CACHE_DIR="$(mktemp -d -p "$work")" LD_LIBRARY_PATH="$work/driver" "$@" \
        "$fusecheck" run -j1 $cases >output 2>&1 || status=$?
    if [ "$status" != "$wanted" ] || ! grep -q "$text" output; then
        echo "$rule: wanted status $wanted and '$text', got status $status and:" >&2
        cat output >&2
        exit 1
    fi
}

expect "CUDA_HOME alone finds all of NVRTC" 0 '^1 passed' on_gpu
expect "an old card gets an NVRTC that knows it" 0 '^1 passed' on_gpu CARD=7
expect "and is told if there is none" 1 'an older toolkit' on_gpu CARD=6
expect "a machine without a GPU skips" 0 '1 skipped' 'on_cpu on_gpu' INIT_RESULT=100
expect "one whose GPU is broken does not" 2 'a planted fault' 'on_cpu on_gpu' INIT_RESULT=999
expect "nor does a misspelt setting" 2 'gpu or emulate' 'on_cpu on_gpu' FUSEC_CUDA=emulated
expect "a dead context fails one case" 1 '^1 passed, 1 failed' 'a_fatal on_gpu'
expect "weights may stay on the GPU" 0 '^1 passed' weights FUSEC_CUDA=emulate
