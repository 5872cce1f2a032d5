#!/bin/sh
# Finds what this machine has for CUDA. The toolkit is $CUDA_HOME, else /usr/local/cuda, else the
# one that `install` put in FOLDER.
#   cuda.sh home FOLDER      prints the toolkit's folder, or nothing
#   cuda.sh device FOLDER    prints the value for FUSEC_CUDA: gpu if kernels can run on one
#   cuda.sh install FOLDER   installs NVRTC, cuBLAS and the headers from PyPI, if there is no toolkit
set -eu

PACKAGES="nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88
          nvidia-cublas==13.1.0.3"

folder=$(realpath -m "${2:-.}")

has_library() {
    for library in "$1"/lib64/lib"$2".so.1[23] "$1"/lib/lib"$2".so.1[23]; do
        [ -e "$library" ] && return
    done
    return 1
}

toolkit() {
    for home in "${CUDA_HOME:-/usr/local/cuda}" "$folder/nvidia/cu13"; do
        if [ -e "$home/include/cuda.h" ] && has_library "$home" nvrtc &&
            has_library "$home" cublas; then
            echo "$home"
            return
        fi
    done
}

case $#:${1:-} in
2:home)
    toolkit
    ;;
2:device)
    if [ -n "$(toolkit)" ] && nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
        echo gpu
    else
        echo emulate
    fi
    ;;
2:install)
    if [ -z "$(toolkit)" ]; then
        echo "installing the CUDA toolkit's libraries and headers in $folder"
        "$(dirname "$0")/setup.sh" install python
        /usr/bin/python3 -m venv "$folder/python"
        # shellcheck disable=SC2086 # one word a package
        "$folder/python/bin/python" -m pip install --quiet --no-deps --upgrade \
            --target "$folder" $PACKAGES
    fi
    ;;
*)
    echo "usage: cuda.sh home|device|install FOLDER" >&2
    exit 2
    ;;
esac
