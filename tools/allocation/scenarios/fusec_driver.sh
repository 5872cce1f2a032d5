# shellcheck shell=bash disable=SC2154
# fusec serves two requests: one with inputs, gradients and a recompile, and one that fails.

export FUSEC_CACHE_DIR=$work/cache

write_inputs() {
    local header='{"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}  '
    printf '\x38\0\0\0\0\0\0\0%s\0\0\x80\x3f\0\0\0\x40' "$header" >"$work/in.safetensors"
}

write_requests() {
    tr -d '\n' <<REQUEST
{"request": "run", "program": "import torch\nf = torch.compile(lambda x, n: x.exp() * n)",
 "calls": ["f(x, 2)", "f(x.double(), 2)"], "logs": "recompiles,fusion",
 "inputs": [{"name": "x", "grad": true}], "input_file": "$work/in.safetensors",
 "result_file": "$work/out.safetensors"}
REQUEST
    printf '\n%s\n' '{"request": "run", "program": "print(missing)"}'
}

scenario_prepare() {
    write_inputs
    write_requests >"$work/requests"
    "$BUILD_DIR/bin/fusec" --driver 3<"$work/requests" 4>/dev/null
}

scenario_reset() {
    : >"$work/out.safetensors"
}

# A request that ends in an error about memory counts as a refusal, although the driver lives on.
# The times of phases and the addresses of results differ from run to run.
scenario_run() {
    failing "$BUILD_DIR/bin/fusec" --driver 3<"$work/requests" 4>"$work/events" || return
    if grep -E "$out_of_memory" "$work/events" >&2; then
        return 1
    fi
    grep -v '"event":"phase"' "$work/events"
    LC_ALL=C sed -E 's/(address\\":)[0-9]+/\1/g' "$work/out.safetensors" | cksum
}
