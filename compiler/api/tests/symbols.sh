#!/bin/bash
# symbols.sh BUILD: holds libfusec to what fusec.h promises, as far as its symbols show.
set -euo pipefail

header=$1/include/fusec.h
library=$1/lib/libfusec.so

declared() {
    sed -n '/^static/d; s/^[A-Za-z].*[ *]\(fusec_[a-z_]*\)(.*/\1/p' "$header" | sort
}

# symbols defined|undefined
symbols() {
    nm --dynamic "--$1-only" --format=just-symbols --without-symbol-versions "$library" | sort
}

diff --unified --label "declared in $header" --label "exported by $library" \
    <(declared) <(symbols defined)

# Each of these changes or ends the host's whole process.
forbidden='(set|put|unset|clear)env|setlocale|(__sysv_)?signal|sigaction|_?exit|chdir|umask|setrlimit'
if symbols undefined | grep -E -x "$forbidden"; then
    echo "$library must not call the functions above" >&2
    exit 1
fi
