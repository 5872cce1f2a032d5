#!/bin/sh
# Gathers what run.sh needs on a GPU host with no network: bundle.sh BUILD FOLDER
set -eu

LIMIT_MEGABYTES=50

build=$1
bundle=$2

rm -rf "$bundle"
mkdir -p "$bundle/bin" "$bundle/lib" "$bundle/golden"
cp "$build/bin/fusec" "$build/bin/fusecheck" "$build/test/kernels/cuda/tests/kernels_test" \
    "$build/test/kernels/cuda/tests/device_test" "$bundle/bin"
strip --strip-debug "$bundle"/bin/*
cp -R cases LICENSE tools/gpu/run.sh tools/gpu/bandwidth.py "$bundle"
cp -R golden/fusec "$bundle/golden"
[ ! -e fusecheck.yaml ] || cp fusecheck.yaml "$bundle"

# The C library is the host's.
ldd "$bundle"/bin/* |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|gcc_s)\.so/ { print $3 }' | sort -u |
    xargs -I{} cp -L {} "$bundle/lib"

megabytes=$(($(du -sb "$bundle" | cut -f1) / 1000000 + 1))
if [ "$megabytes" -gt $LIMIT_MEGABYTES ]; then
    echo "$bundle holds $megabytes MB, but the limit is $LIMIT_MEGABYTES" >&2
    exit 1
fi
echo "$bundle holds $megabytes MB: copy it to the GPU host, and run its run.sh"
