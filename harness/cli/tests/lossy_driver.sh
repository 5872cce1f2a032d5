#!/bin/sh
# The driver of fusec, less the first event of the kind that LOSE names in each request.

lost=
"$BUILD_DIR/bin/fusec" --driver 4>&1 1>&2 | while read -r event; do
    case $lost$event in
    "{\"event\":\"$LOSE\""*) lost=yes ;;
    *) printf '%s\n' "$event" >&4 ;;
    esac
    case $event in '{"event":"done"'*) lost= ;; esac
done
