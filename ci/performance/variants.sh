#!/bin/bash
# Times each benchmark of cases/bench as it is, in bfloat16, and with symbolic sizes, one after the
# other so that the three meet the same machine.
#   variants.sh FUSECHECK [OPTION...]
set -euo pipefail

fusecheck=$1
shift

suite=$(mktemp -d)
trap 'rm -rf "$suite"' EXIT

for file in cases/bench/*.yaml; do
    folder=$suite/cases/$(basename "$file" .yaml)
    mkdir -p "$folder"
    cp "$file" "$folder/as_is.yaml"
    sed '/dtype:/! s/: {shape:/: {dtype: bfloat16, shape:/' "$file" >"$folder/bfloat16.yaml"
    sed 's/fullgraph=True/&, dynamic=True/' "$file" >"$folder/symbolic.yaml"
    sed -i "/kernels:/d" "$folder"/*
done

"$fusecheck" bench -C "$suite" "$@"
