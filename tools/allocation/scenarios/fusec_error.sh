# shellcheck shell=bash disable=SC2154
# fusec logs all that it can, on the CUDA emulator, and then meets an error in compiled code.

export FUSEC_CACHE_DIR=$work/cache
export FUSEC_CUDA=emulate
export FUSEC_LOGS=+all,guards,output_code
export FUSEC_DUMP=fuse

scenario_prepare() {
    cat >"$work/program.py" <<'PROGRAM'
import torch
pick = torch.compile(lambda x, i: x.exp()[i], mode="reduce-overhead")
for position in [0, 1, 1, 9]:
    print(pick(torch.zeros(2, device="cuda"), torch.tensor([position], device="cuda")))
PROGRAM
    "$BUILD_DIR/bin/fusec" "$work/program.py" &>/dev/null || true
}

# The traceback counts as output, so that a run which ends with a wrong one is seen.
scenario_run() {
    local status=0
    failing "$BUILD_DIR/bin/fusec" "$work/program.py" 2>"$work/messages" || status=$?
    cat "$work/messages" >&2
    tail -n 3 "$work/messages"
    return "$status"
}
