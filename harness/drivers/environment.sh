#!/bin/sh
# Makes a Python environment with pinned packages, unless the folder already holds that one.
#   environment.sh lint FOLDER    ruff and mypy
#   environment.sh torch FOLDER   PyTorch: conda-forge's CPU build where there is a conda client,
#                                 else PyPI's build, which also runs on a CPU but is far larger
set -eu

TORCH_VERSION=2.14.1
LINT_PACKAGES="ruff==0.17.8 mypy==2.5.0"

purpose=${1:-}
folder=${2:-}
setup=$(dirname "$0")/../../ci/setup.sh

# Debian's own Python, since that is the one whose venv and headers setup.sh can install.
from_pypi() {
    "$setup" install python
    /usr/bin/python3 -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet "$@"
}

make_torch() {
    "$setup" install torch
    for client in micromamba mamba conda; do
        if command -v "$client" >/dev/null; then
            "$client" create --yes --quiet --prefix "$(realpath -m "$folder")" \
                --override-channels --channel conda-forge \
                python=3.13 "pytorch-cpu=$TORCH_VERSION" numpy
            return
        fi
    done
    from_pypi "torch==$TORCH_VERSION" numpy
}

case $#:$purpose in
2:lint) pins=$LINT_PACKAGES ;;
2:torch) pins="torch==$TORCH_VERSION" ;;
*)
    echo "usage: environment.sh lint|torch FOLDER" >&2
    exit 2
    ;;
esac

if [ -x "$folder/bin/python" ] && [ "$(cat "$folder.pins" 2>/dev/null)" = "$pins" ]; then
    exit 0
fi
if [ -e "$folder" ] && [ ! -e "$folder.pins" ]; then
    echo "$folder exists, and is not an environment that this script made" >&2
    exit 1
fi

echo "installing $pins in $folder"
mkdir -p "$(dirname "$folder")"
: >"$folder.pins"
rm -rf "$folder"
if [ "$purpose" = lint ]; then
    # shellcheck disable=SC2086 # one word a package
    from_pypi $pins
else
    make_torch
fi
echo "$pins" >"$folder.pins"
