#!/bin/sh
# registers.sh REPORT: sums up a file that FUSEC_CUDA_REPORT filled. It fails if a kernel spills, or if
# there is no kernel. A stack frame alone is no spill: sin and cos have one, for huge arguments.
set -eu

awk '
    /Compiling entry function/ {
        split($0, quoted, "\047")
        architecture = quoted[4]
        kernels[architecture]++
    }
    / [1-9][0-9]* bytes spill/ {
        spilling[architecture]++
        has_spill = 1
    }
    match($0, /Used [0-9]+ registers/) {
        used = substr($0, RSTART + 5, RLENGTH - 15) + 0
        total[architecture] += used
        most[architecture] = used > most[architecture] ? used : most[architecture]
    }
    END {
        for (name in kernels) {
            printf "%s: %d kernels, %.0f registers on average and %d at most, %d spill\n", name,
                kernels[name], total[name] / kernels[name], most[name], spilling[name] | "sort"
        }
        if (architecture == "") {
            print "the report has no kernel"
        }
        exit has_spill || architecture == ""
    }
' "${1:?usage: registers.sh REPORT}"
