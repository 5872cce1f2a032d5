#!/bin/sh
# Fails if an include points up the layers that docs/architecture.md describes, or closes a circle.
set -eu

# Prints "includer included" for each include of the project's own headers.
includes() {
    grep -r --include='*.[ch]' '^#include "[a-z]*/' "$@" | sed 's/:#include "\(.*\)".*/ \1/'
}

check_layers() {
    includes base diagnostics kernels compiler harness | awk '
        function rank(column, heights, names, count, i) {
            count = split(column, names, " ")
            for (i = 1; i <= count; i++) heights[names[i]] = i
        }
        function layer(path, parts) {
            split(path, parts, "/")
            return parts[1] ~ /^(compiler|harness)$/ ? parts[1] "/" parts[2] : parts[1]
        }
        function is_below(from, to, heights) {
            return (from in heights) && (to in heights) && heights[to] <= heights[from]
        }
        BEGIN {
            core = "base diagnostics kernels compiler/tensor compiler/ops compiler/eager " \
                   "compiler/functions compiler/graph compiler/passes compiler/runtime"
            rank(core " compiler/aten compiler/api", library)
            rank(core " compiler/lang compiler/capture compiler/cli", script)
            rank("base harness/case harness/run harness/git harness/judge harness/values harness/check " \
                 "harness/measure harness/report harness/history harness/fuzz harness/cli", harness)
        }
        {
            from = layer($1)
            to = layer($2)
        }
        !is_below(from, to, library) && !is_below(from, to, script) && !is_below(from, to, harness) {
            print $1 " includes " $2 ", but " from " may not use " to
            failed = 1
        }
        END { exit failed }'
}

# check_circles SED_SCRIPT FOLDER...: the script cuts each path down to what may not be in a circle.
# A test may use anything that its folder's layer may. tsort names the members of a circle.
check_circles() {
    script=$1
    shift
    includes --exclude-dir=tests "$@" | sed "$script" | tsort >/dev/null
}

check_layers

# Among all folders, down to the innermost.
check_circles 's|/[^/ ]* | |; s|/[^/]*$||' base diagnostics kernels compiler harness

# Among the modules of these folders, where a module is a header with the source of its name.
check_circles 's|\.[ch] | |; s|\.h$||' diagnostics compiler/eager compiler/passes
