#!/bin/sh
# rehearse.sh BUNDLE CUDA_HOME PYTHON: runs a copy of the bundle under the emulator, far from the
# checkout. It fails if PyTorch's steps were left out.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$1" "$work/bundle"
cd "$work"

if FUSEC_CUDA=emulate CUDA_HOME=$2 FUSECHECK_PYTHON=$3 bundle/run.sh results; then
    grep -q '^race-backend: passed' results/summary.txt
else
    sed -n 's/.*FAILED.* see //p' results/summary.txt | xargs tail -v -n 40
    exit 1
fi
