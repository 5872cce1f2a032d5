#!/bin/sh
# Makes a Python environment with pinned packages, unless the folder already holds that one.
#   environment.sh lint FOLDER     ruff and mypy, and pytest for its types
#   environment.sh wheel FOLDER    what builds a wheel
#   environment.sh oldest FOLDER   the oldest PyTorch that the drivers serve: conda-forge's CPU build
#                                  where there is a conda client, else PyPI's, which is far larger
#   environment.sh newest FOLDER   the newest, from PyPI, with transformers and pytest
set -eu

OLDEST_TORCH=2.10.0
NEWEST_PACKAGES="torch==2.16.0 transformers==5.27.1 numpy expecttest pytest pytest-xdist"
LINT_PACKAGES="ruff==0.17.8 mypy==2.5.0 pytest"
WHEEL_PACKAGES="setuptools==84.2.1 auditwheel==6.8.2 patchelf==0.19.3.0"

purpose=${1:-}
folder=${2:-}
setup=$(dirname "$0")/../../ci/setup.sh

# Debian's own Python, since that is the one whose venv and headers setup.sh can install.
from_pypi() {
    "$setup" install python
    /usr/bin/python3 -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --no-compile "$@"
}

# Under PYTHONDONTWRITEBYTECODE, every start of a driver would compile these again, and take twice
# as long. Compiling all the packages would take longer than it saves.
compile_pytorch() {
    for package in torch torchgen sympy mpmath numpy networkx; do
        "$folder/bin/python" -m compileall -q -j0 -x '/(tests?|testing)/' \
            "$folder"/lib/python3*/site-packages/$package
    done
}

make_oldest() {
    for client in micromamba mamba conda; do
        if command -v "$client" >/dev/null; then
            "$client" create --yes --quiet --prefix "$(realpath -m "$folder")" \
                --override-channels --channel conda-forge \
                python=3.11 "pytorch-cpu=$OLDEST_TORCH" numpy pip
            "$folder/bin/python" -m pip install --quiet expecttest
            return
        fi
    done
    from_pypi "torch==$OLDEST_TORCH" numpy expecttest
}

case $#:$purpose in
2:lint) pins=$LINT_PACKAGES ;;
2:wheel) pins=$WHEEL_PACKAGES ;;
2:oldest) pins="torch==$OLDEST_TORCH expecttest" ;;
2:newest) pins=$NEWEST_PACKAGES ;;
*)
    echo "usage: environment.sh lint|wheel|oldest|newest FOLDER" >&2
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
if [ "$purpose" = oldest ]; then
    make_oldest
else
    # shellcheck disable=SC2086 # one word a package
    from_pypi $pins
fi
case $purpose in
oldest | newest) compile_pytorch ;;
esac
echo "$pins" >"$folder.pins"
