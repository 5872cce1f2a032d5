#!/bin/sh
# A driver that compiles nothing, and recites the figures that the file `settings` assigns.
# `kernels` and `work` are arithmetic on n, the value of the param N. Requests go to `log`.

kernels=1 bytes=1000 peak=1000 work='100 * n' seconds=0.001 compile='' break_line='' holds=''
fails='' log=/dev/null
# shellcheck source=/dev/null
. ./settings

say() {
    event=$1
    shift
    printf '{"event": "%s", %s}\n' "$event" "$*" >&4
}

has() {
    [ "${request#*"$1"}" != "$request" ]
}

kernel() {
    printf '{"kind": "kernel", "operations": [%s], "bytes": %s}' "$1" "$bytes"
}

recite_compilation() {
    mul='{"name": "mul", "line": 1}' add='{"name": "add", "line": 1}'
    steps=$(kernel "$mul, $add")
    # shellcheck disable=SC2004 # the variable holds an expression
    [ "$(($kernels))" = 1 ] || steps="$(kernel "$mul"), $(kernel "$add")"
    graphs=1
    say graph '"id": "0/0", "function": "f", "file": "f.py", "line": 1, "operations": []'
    say plan '"id": "0/0", "direction": "forward", "differentiable": [], "steps":' "[$steps]"
    [ -z "$break_line" ] ||
        say graph_break '"function": "f", "file": "f.py", "reason": "print", "line":' "$break_line"
}

recite_run() {
    n=${request#*\"N\":*\"}
    n=${n%%\"*}
    say call '"index": 0'
    has '"mode":"eager"' || recite_compilation
    # shellcheck disable=SC2004 # the variable holds an expression
    say phase '"name": "fuse", "seconds":' "${compile:-${n}e-2}," '"work":' "$(($work))"
    say result '"index": 0, "structure": "None", "outputs": 0'
}

say hello '"protocol": 1, "driver": "paper", "version": "1", "devices": {"cpu": "native"},' \
    '"observes": ["graphs", "fusion", "phase_work", "phase_times", "timing"' "${holds:+, \"samples\"}]"
while read -r request <&3 && [ -z "$fails" ]; do
    graphs=0
    printf '%s\n' "${request%%,*}" >>"$log"
    ! has '"request":"run"' || recite_run
    say timing '"index": 0, "first_seconds": 1, "seconds":' "$seconds"
    if has '"profile":true'; then
        say kernel_time '"index": 0, "name": "kernel: mul", "seconds":' "$seconds"
        say kernel_time '"index": 0, "name": "library: steady", "seconds": 0.5'
    fi
    say 'done' "\"graphs\": $graphs, \"plans\": $graphs," '"operations": [], "peak_bytes":' "$peak"
done
