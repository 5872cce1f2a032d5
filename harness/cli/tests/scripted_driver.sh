#!/bin/sh
# A driver whose programs are shell scripts, which say what to report with the functions below.
# OBSERVES, DEVICES and VERSION change its hello, and EXIT_STATUS how it ends.
# shellcheck disable=SC2317 # the programs call the functions

send() {
    printf '%s\n' "$1" >&4
}

# Sets $list to the JSON of these operations.
operations() {
    list=
    for name; do
        list="$list${list:+,}{\"name\":\"$name\",\"line\":2}"
        used="$used${used:+,}\"$name\""
    done
    list="[$list]"
}

graph() {
    [ "$mode" = compiled ] || return 0
    operations "$@"
    graphs=$((graphs + 1))
    send "{\"event\":\"graph\",\"id\":\"0/0\",\"function\":\"f\",\"line\":1,\"operations\":$list}"
}

# A graph whose one kernel is a differentiable group, but for the operation that UNDIFFERENTIATED names.
fused() {
    graph "$@"
    [ "$mode" = compiled ] || return 0
    rest=
    for name; do
        shift
        if [ "$name" = "${UNDIFFERENTIATED:-}" ]; then
            rest=",{\"kind\":\"kernel\",\"operations\":[{\"name\":\"$name\",\"line\":2}]}"
        else
            set -- "$@" "$name"
        fi
    done
    operations "$@"
    plans=$((plans + 1))
    send "{\"event\":\"plan\",\"id\":\"0/0\",\"direction\":\"forward\",\"differentiable\":[$list],\
\"steps\":[{\"kind\":\"kernel\",\"group\":0,\"operations\":$list,\"source\":\"a < b\"}$rest]}"
}

# A call that returns the int32 tensor [N], for N from 0 to 7.
returns() {
    send '{"event":"call","index":0}'
    send '{"event":"result","index":0,"structure":"T","outputs":1}'
    printf '\110\0\0\0\0\0\0\0%-72s%b\0\0\0' \
        '{"call0.out0":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}}' "\\0$1" >"$result_file"
}

raises() {
    send "{\"event\":\"error\",\"kind\":\"$1\",\"message\":\"$2\",\"line\":${3:-0},\"column\":${4:-0}}"
}

all='"graphs","recompiles","graph_breaks","autodiff","fusion","backward_fusion","logs"'
send "{\"event\":\"hello\",\"protocol\":1,\"driver\":\"scripted\",\"version\":\"${VERSION:-1.0}\",\
\"observes\":[${OBSERVES-$all}],\"devices\":{\"cpu\":\"native\"${DEVICES:-}}}"

while read -r request <&3; do
    graphs=0 plans=0 used='' mode=compiled
    case $request in *'"mode":"eager"'*) mode=eager ;; esac
    result_file=${request#*\"result_file\":\"}
    result_file=${result_file%%\"*}
    program=${request#*\"program\":\"}
    eval "$(printf '%b' "${program%%\",\"file\":*}" | sed 's/\\"/"/g')"
    send "{\"event\":\"done\",\"graphs\":$graphs,\"plans\":$plans,\"operations\":[$used]}"
done
exit "${EXIT_STATUS:-0}"
