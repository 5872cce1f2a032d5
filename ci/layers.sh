#!/bin/sh
# Fails if an include points up the layers that docs/architecture.md describes.
set -eu

grep -rn --include='*.[ch]' '^#include "[a-z]*/' base diagnostics kernels compiler harness | awk -F'"' '
    BEGIN {
        count = split("base diagnostics kernels compiler/tensor compiler/ops compiler/eager compiler/functions compiler/graph compiler/passes " \
                      "compiler/runtime compiler/lang compiler/capture compiler/cli", order, " ")
        for (i = 1; i <= count; i++) height[order[i]] = i
        count = split("base harness/case harness/run harness/judge harness/measure harness/report " \
                      "harness/cli", order, " ")
        for (i = 1; i <= count; i++) harness_height[order[i]] = i
    }
    function layer(path, parts) {
        split(path, parts, "/")
        return parts[1] ~ /^(compiler|harness)$/ ? parts[1] "/" parts[2] : parts[1]
    }
    function allowed(from, to) {
        if (from ~ /^harness/) return (to in harness_height) && harness_height[to] <= harness_height[from]
        return (to in height) && height[to] <= height[from]
    }
    !allowed(layer($1), layer($2)) {
        print $1 "\"" $2 "\": " layer($1) " may not use " layer($2)
        failed = 1
    }
    END { exit failed }'
