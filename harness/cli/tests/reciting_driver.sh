#!/bin/sh
# A driver that compiles nothing, and recites the figures that the file `settings` assigns.
# `kernels` and `work` are arithmetic on n, the value of the param N.

kernels=1 bytes=1000 peak=1000 work='100 * n' seconds=0.001 fails=
# shellcheck source=/dev/null
. ./settings

say() {
    event=$1
    shift
    printf '{"event": "%s", %s}\n' "$event" "$*" >&4
}

say hello '"protocol": 1, "driver": "paper", "version": "1", "devices": {"cpu": "native"},' \
    '"observes": ["graphs", "fusion", "phase_work", "phase_times", "timing"]'
while read -r request <&3 && [ -z "$fails" ]; do
    n=${request#*\"N\":*\"}
    n=${n%%\"*}
    steps='{"kind": "kernel", "operations": [], "bytes": '$bytes'}'
    # shellcheck disable=SC2004 # the variables hold expressions
    kernel_count=$(($kernels)) work_count=$(($work))
    [ "$kernel_count" = 1 ] || steps="$steps, $steps"
    say call '"index": 0'
    graphs=0
    if [ "${request#*'"mode":"eager"'}" = "$request" ]; then
        graphs=1
        say graph '"id": "0/0", "function": "f", "file": "f.py", "line": 1, "operations": []'
        say plan '"id": "0/0", "direction": "forward", "differentiable": [], "steps":' "[$steps]"
    fi
    say phase '"name": "fuse", "seconds":' "${n}e-3," '"work":' "$work_count"
    say result '"index": 0, "structure": "None", "outputs": 0'
    say timing '"index": 0, "first_seconds": 1, "seconds":' "$seconds"
    say 'done' "\"graphs\": $graphs, \"plans\": $graphs," '"operations": [], "peak_bytes":' "$peak"
done
