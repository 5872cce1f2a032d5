#!/bin/sh
# Gathers what run.sh needs on a GPU host with no network: bundle.sh BUILD FOLDER
set -eu

LIMIT_MEGABYTES=50

build=$1
bundle=$2

rm -rf "$bundle"
mkdir -p "$bundle/bin" "$bundle/lib" "$bundle/golden" "$bundle/tests"
cp "$build/bin/fusec" "$build/bin/fusecheck" "$build/test/kernels/cuda/tests/kernels_test" \
    "$build/test/kernels/cuda/tests/device_test" "$bundle/bin"
mkdir "$bundle/share"
cp -RL "$build/share/fusecheck" "$bundle/share"
library=$bundle/share/fusecheck/fusec/libfusec.so
strip --strip-debug "$bundle"/bin/* "$library"
cp -R cases LICENSE tools/gpu/run.sh tools/gpu/registers.sh tools/gpu/*.py tools/gpu/models "$bundle"
cp compiler/torch/tests/gpu_test.py compiler/torch/tests/oracle.py "$bundle/tests"
cp -R golden/fusec "$bundle/golden"
[ ! -e fusecheck.yaml ] || cp fusecheck.yaml "$bundle"

# The C library is the host's.
ldd "$bundle"/bin/* "$library" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|gcc_s)\.so/ { print $3 }' | sort -u |
    xargs -I{} cp -L {} "$bundle/lib"

megabytes=$(($(du -sb "$bundle" | cut -f1) / 1000000 + 1))
if [ "$megabytes" -gt $LIMIT_MEGABYTES ]; then
    echo "$bundle holds $megabytes MB, but the limit is $LIMIT_MEGABYTES" >&2
    exit 1
fi
echo "$bundle holds $megabytes MB: copy it to the GPU host, and run its run.sh"
