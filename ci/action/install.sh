#!/bin/sh
# The GitHub Action's first step: builds fusecheck from the action's own checkout, into the Python
# of FUSECHECK_PYTHON.
set -eu
home=$(dirname "$0")/../..
"$home/ci/setup.sh" install torch
"$FUSECHECK_PYTHON" -m pip install --quiet "$(realpath "$home")"
