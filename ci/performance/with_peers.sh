#!/bin/sh
# Runs a command in an environment in which the peers can be raced fairly.
#   with_peers.sh 'PACKAGE...' COMMAND...    the packages are those needed beside PyTorch
#
# Some builds of Inductor fall back to scalar code without a word, because their probe for vector
# instructions cannot find Sleef. Racing one of those would flatter any compiler.
set -eu

python=${FUSECHECK_PYTHON:-python3}
packages=$(echo "torch $1" | sed 's/ /, /g')
shift
if ! prefix=$("$python" -c "import sys, $packages; print(sys.prefix)"); then
    echo "the peers need $packages; set FUSECHECK_PYTHON to a Python that has them" >&2
    exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# Inductor caches the probe's answer, so each try gets a cache of its own.
vectorises() {
    export TORCHINDUCTOR_CACHE_DIR="$scratch/$1"
    "$python" -c 'from torch._inductor.cpu_vec_isa import pick_vec_isa; exit(not pick_vec_isa())'
}

if ! vectorises plain; then
    export LD_PRELOAD="$prefix/lib/libsleef.so"
    if ! [ -e "$LD_PRELOAD" ] || ! vectorises preloaded; then
        echo "the Inductor of $python emits only scalar code, so it is no fair peer" >&2
        exit 2
    fi
fi
"$@"
