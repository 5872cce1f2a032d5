#!/bin/sh
# lint.sh FOLDER WORKFLOW...: runs actionlint, which a conda client installs in FOLDER if need be.
set -eu
folder=$(realpath -m "$1")
shift
PATH=$PATH:$folder/bin
for client in micromamba mamba conda; do
    if ! command -v actionlint >/dev/null && command -v "$client" >/dev/null; then
        "$client" create --yes --quiet --prefix "$folder" --override-channels \
            --channel conda-forge actionlint
    fi
done
if ! command -v actionlint >/dev/null; then
    echo "the workflows were not linted: there is neither actionlint nor a conda client" >&2
    exit 0
fi
echo "  actionlint"
actionlint "$@"
